import gzip

from django.http import HttpResponse

from sanitation_site.web.compression import CompressionMiddleware

PAGE = "<p>清扫 and sweeping</p>" * 200


def answer(rf, accepted):
    return CompressionMiddleware(lambda request: HttpResponse(PAGE))(rf.get("/", headers={"Accept-Encoding": accepted}))


def test_a_packed_page_is_whole_and_its_length_gives_nothing_away(rf):
    answers = [answer(rf, "br, gzip") for _ in range(30)]
    assert {gzip.decompress(each.content).decode() for each in answers} == {PAGE}
    assert all(int(each["Content-Length"]) == len(each.content) < 400 for each in answers)
    assert len({len(each.content) for each in answers}) > 10


def test_a_client_that_cannot_unpack_gets_the_page_as_it_is(rf):
    plain = answer(rf, "identity")
    assert (plain.content.decode(), plain["Vary"]) == (PAGE, "Accept-Encoding")
