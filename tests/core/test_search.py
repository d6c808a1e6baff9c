"""Searches give the same rows on SQLite and PostgreSQL."""

import pytest

from core.search import find_by_text, fold, matching, plain
from fleet.models import Site

pytestmark = pytest.mark.django_db

SEARCHES = {
    "İsmail Yılmaz": ["ismail", "İSMAİL YILMAZ", "yılmaz", "yilmaz"],
    "IŞIK ÇELİK": ["Işık Çelik", "isik celik"],
    "Ali Demir": ["ALİ DEMİR", "ALI", "\N{FULLWIDTH LATIN CAPITAL LETTER D}emir"],
    "José García": ["jose", "JOSÉ", "Jose\N{COMBINING ACUTE ACCENT}"],
    "Łukasz Groß": ["lukasz", "GROSS", "GROẞ"],
    "Đặng Søren": ["dang soren"],
    "Οδυσσέας Παππάς": ["ΠΑΠΠΑΣ", "Οδυσ"],
    "Sean O'Brien": ["o'brien", "O\N{RIGHT SINGLE QUOTATION MARK}Brien"],
    "Mary O\N{RIGHT SINGLE QUOTATION MARK}Neil": ["o'neil"],
    'Van "Be"': ['"', "\N{LEFT DOUBLE QUOTATION MARK}be\N{RIGHT DOUBLE QUOTATION MARK}"],
    "阿依古丽·买买提": ["买买提", "古丽\N{BULLET}买", "古丽\N{KATAKANA MIDDLE DOT}买"],
    "100%": ["%", "\N{FULLWIDTH PERCENT SIGN}"],
    "a_b\\c": ["_", "\\"],
    # Here a mark makes another name.
    "カト": ["カト"],
    "カド": ["カド"],
    "하나": ["하"],
    "한수": ["한"],
    "कमल": ["कमल"],
    "कमाल": ["कमाल"],
}


def test_a_search_finds_a_name_however_the_keyboard_spells_it_and_finds_no_other():
    Site.objects.bulk_create(Site(name=name, time_zone="UTC") for name in SEARCHES)
    expected = {text: [name] for name, texts in SEARCHES.items() for text in texts}
    assert {text: [site.name for site in Site.objects.filter(matching(text, "name"))] for text in expected} == expected
    assert {text: [name for name in SEARCHES if plain(text) in plain(name)] for text in expected} == expected


@pytest.mark.parametrize(("name", "typed"), [("İŞ-3", "iş-3"), ("Işıklar", "IŞIKLAR"), ("Izmir", "İZMİR")])
def test_turkish_names_are_the_same_in_either_case(name, typed):
    Site.objects.create(name=name, time_zone="UTC")
    assert find_by_text(Site.objects.all(), "name", typed).name == name
    assert fold(typed) == fold(name)


def test_names_that_differ_in_an_accent_are_not_the_same():
    Site.objects.create(name="Peña", time_zone="UTC")
    assert find_by_text(Site.objects.all(), "name", "PEÑA").name == "Peña"
    assert find_by_text(Site.objects.all(), "name", "Pena") is None
