"""Activities that still have the colour that they were given follow the new scheme. A chosen colour stays."""

from collections import Counter

from django.db import migrations

# These were given in turn, whatever the activity's kind.
FORMER = (
    *("#0072b2", "#56b4e9", "#009e73", "#d55e00", "#e69f00", "#cc79a7", "#f0e442"),
    *("#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#117733", "#ddcc77", "#cc6677", "#663333", "#225555"),
)
STRONG = (
    *("#0072b2", "#009e73", "#aa3377", "#d55e00", "#e69f00", "#5b47c9", "#33bbee"),
    *("#999933", "#ee3377", "#117733", "#cc3311", "#aa4499", "#44aa99", "#8a4b2a"),
)
PALETTES = {
    "work": STRONG,
    "travel": ("#a5c0d1", "#7d93ab", "#a9c7b8", "#b4b0d0"),
    "other": ("#dcd3bb", "#d9bfb4", "#c3c7a5", "#bfb199"),
}


def recolour(apps, schema_editor):
    activities = list(apps.get_model("registry", "Activity").objects.order_by("pk"))
    # An activity's turn was the count before it, which is less than its id where others have been deleted.
    untouched = [
        activity
        for position, activity in enumerate(activities)
        if activity.colour in {FORMER[turn % len(FORMER)] for turn in range(position, activity.pk)}
    ]
    taken = Counter(activity.colour for activity in activities if activity not in untouched)
    for activity in untouched:
        activity.colour = min(PALETTES[activity.kind], key=taken.__getitem__)
        activity.save(update_fields=["colour"])
        taken[activity.colour] += 1


class Migration(migrations.Migration):
    dependencies = [("registry", "0004_heavy")]

    operations = [migrations.RunPython(recolour, migrations.RunPython.noop)]
