import random

import pytest

from core.errors import Refusal
from core.text import decode_text

CHINESE = "staff number,name,crew\r\n1,王伟,东区\r\n"
WESTERN = "staff number;name;crew\r\n1;João Conceição;Praça\r\n2;Iñaki Muñoz;Süd\r\n"


@pytest.mark.parametrize(
    ("text", "encoding", "code_page"),
    [
        (CHINESE, "gbk", "GBK"),
        (CHINESE, "utf-16", ""),
        (CHINESE, "utf-8-sig", ""),
        (CHINESE + WESTERN, "utf-8", ""),
        (WESTERN, "cp1252", "Windows-1252"),
        ("", "utf-8", ""),
    ],
)
def test_a_short_sheet_as_excel_saves_it_gives_its_text(text, encoding, code_page):
    assert decode_text(text.encode(encoding)) == (text, code_page)


def test_valid_utf_8_is_never_taken_for_anything_else():
    letters = random.Random(1)
    for length in range(1, 60):
        text = "name\n" + "".join(letters.choices("aeëônöçîäÉÑł ", k=length))
        assert decode_text(text.encode()) == (text, "")


def test_what_is_not_text_is_refused():
    with pytest.raises(Refusal, match="save it as CSV UTF-8"):
        decode_text(bytes(range(256)))
