import gettext
import shutil
import subprocess
from pathlib import Path

import pytest
from django.utils import translation

from tests.conftest import needed

ROOT = Path(__file__).parents[2]
CATALOGUE = ROOT / "dashboard/locale/zh_Hans/LC_MESSAGES"


def output(*command):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def compiled(folder):
    with (folder / "django.mo").open("rb") as file:
        return gettext.GNUTranslations(file)._catalog


@pytest.fixture(scope="module")
def with_gettext():
    needed(shutil.which("msgfmt"), "gettext is not on PATH")


@pytest.fixture(scope="module")
def extracted(with_gettext, tmp_path_factory):
    """The catalogue as today's source would leave it."""
    folder = tmp_path_factory.mktemp("catalogue")
    output("bash", ROOT / ".ci/translate", folder)
    return folder


@pytest.mark.parametrize("unfinished", ["--untranslated", "--only-fuzzy"])
def test_every_message_in_the_source_is_translated(extracted, unfinished):
    assert output("msgattrib", unfinished, extracted / "django.po") == "", "Run .ci/translate, and translate these"


def test_the_catalogue_holds_the_sources_messages_and_no_others(extracted):
    assert compiled(CATALOGUE).keys() == compiled(extracted).keys(), "Run .ci/translate"


def test_the_catalogue_is_valid_and_compiled(with_gettext, tmp_path):
    output("msgfmt", "--check", "--output-file", tmp_path / "django.mo", CATALOGUE / "django.po")
    assert compiled(CATALOGUE) == compiled(tmp_path), "Run .ci/translate"


def test_a_chinese_browser_gets_chinese_and_is_told_that_it_is_machine_made(client, db, django_user_model):
    django_user_model.objects.create_superuser("admin")
    with translation.override("en"):  # or the request's language would outlast the test
        page = client.get("/login/", headers={"Accept-Language": "zh-CN"}).content.decode()
    assert '<html lang="zh-hans">' in page
    assert "忘记密码" in page
    assert "本译文由机器翻译生成。" in page
