import pytest

from core.errors import Refusal
from core.text import decode_text

CHINESE = "staff number,name,crew\r\n1,王伟,东区\r\n"
WESTERN = "staff number;name;crew\r\n1;João Conceição;Praça\r\n2;Iñaki Muñoz;Süd\r\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(CHINESE, "utf-16"), (CHINESE, "utf-8-sig"), (CHINESE + WESTERN, "utf-8"), ("", "utf-8")],
)
def test_a_short_sheet_as_excel_saves_it_gives_its_text(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "data",
    [
        bytes(range(256)),
        CHINESE.encode("gbk"),
        WESTERN.encode("cp1252"),
        "1,陳大文,東區".encode("big5"),
        "1,佐藤,東区".encode("shift_jis"),
        "1,Łukasz Żółć,Śródmieście".encode("cp1250"),
    ],
)
def test_what_could_be_misread_is_refused(data):
    with pytest.raises(Refusal, match="save the file as CSV UTF-8"):
        decode_text(data)
