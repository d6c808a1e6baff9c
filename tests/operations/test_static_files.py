import gzip
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders
from django.templatetags.static import static


def test_a_script_is_compressed_and_cached_for_good_under_the_address_that_pages_give(client):
    answer = client.get(static("broomline/site.js"), headers={"Accept-Encoding": "br, gzip"})
    assert gzip.decompress(answer.content) == Path(finders.find("broomline/site.js")).read_bytes()
    assert answer["Content-Encoding"] == "gzip"
    assert "javascript" in answer["Content-Type"]
    assert "immutable" in answer["Cache-Control"]


def test_a_scripts_relative_imports_have_its_version():
    assert static("broomline/site.js").removesuffix("site.js") == static("broomline/theme.js").removesuffix("theme.js")
    assert static("broomline/site.js").split("/")[2] != static("plotly/plotly.min.js").split("/")[2]


@pytest.mark.parametrize("address", ["/static/broomline/site.css", "/assets/00000000/broomline/site.css"])
def test_an_address_without_todays_version_is_asked_for_each_time(client, address):
    answer = client.get(address)
    assert answer.content == Path(finders.find("broomline/site.css")).read_bytes()
    assert "no-cache" in answer["Cache-Control"]
    assert client.get(address, headers={"If-None-Match": answer["ETag"]}).status_code == 304


@pytest.mark.django_db
@pytest.mark.parametrize("name", ["broomline/none.js", "broomline/../../urls.py", "broomline/"])
def test_only_static_files_are_served(client, name):
    assert client.get(f"/static/{name}").status_code == 404
