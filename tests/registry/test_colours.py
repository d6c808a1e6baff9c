from importlib import import_module

from django.apps import apps

from registry.activities import CALM_COLOURS, COLOURS, DEFAULTS, activities_named
from registry.models import Activity

migration = import_module("registry.migrations.0005_calm_colours")


def test_work_gets_strong_colours_of_its_own_in_any_order(db):
    activities = activities_named(sorted(DEFAULTS))
    assert len({activity.colour for activity in activities}) == len(DEFAULTS)
    assert all((activity.colour in COLOURS) == (activity.kind == "work") for activity in activities)


def test_given_colours_follow_the_new_scheme_and_chosen_ones_stay(db):
    Activity.objects.all().delete()
    for turn, (name, (title, kind)) in enumerate(sorted(DEFAULTS.items())):
        colour = "#123456" if name == "dump" else migration.FORMER[turn]
        Activity.objects.create(pk=turn + 1, name=name, title=title, kind=kind, colour=colour)
    migration.recolour(apps, None)
    colours = dict(Activity.objects.values_list("name", "colour"))
    assert colours["dump"] == "#123456"
    assert {colours[name] for name in CALM_COLOURS} == set(CALM_COLOURS.values())
    assert [colours[name] for name in ("bweep", "clean", "sweep")] == list(COLOURS[:3])
