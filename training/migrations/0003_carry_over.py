"""Fills the new columns. PostgreSQL cannot change rows and then their table in one transaction, hence this file."""

from django.db import migrations
from django.db.models import F

BLOCK_S = 300
STATE_NAMES = {"-2": "not_worn", "-3": "unsure", "-4": "waiting"}


def carry_over_jobs(apps, schema_editor):
    apps.get_model("training", "Run").objects.exclude(failure="").update(error=F("failure"))
    apps.get_model("training", "UnsureTime").objects.filter(stale=False).update(due=None)
    reprocessings = apps.get_model("training", "Reprocessing").objects
    reprocessings.exclude(finished=None).update(due=None)
    reprocessings.update(marked_s=F("blocks") * BLOCK_S, expired_s=F("expired_blocks") * BLOCK_S)


def carry_over_checks(apps, schema_editor):
    """Note whether each check was made on workers, and key its totals by name in place of code."""
    workers = set(apps.get_model("training", "Person").objects.exclude(worker=None).values_list("key", flat=True))
    activities = apps.get_model("registry", "Activity").objects.values_list("pk", "name")
    names = STATE_NAMES | {str(pk): name for pk, name in activities}

    def on_workers(scores):
        return bool(scores) and all(each["person"] in workers for each in scores["people"])

    for check in apps.get_model("training", "Check").objects.all():
        check.on_workers = on_workers(check.scores)
        check.pair_on_workers = bool(check.pair) and on_workers(check.pair[0])
        if check.totals:
            for side in ("candidate", "active"):
                check.totals[side] = {names.get(code, code): seconds for code, seconds in check.totals[side].items()}
        check.save()


class Migration(migrations.Migration):
    dependencies = [("training", "0002_jobs")]

    operations = [migrations.RunPython(carry_over_jobs), migrations.RunPython(carry_over_checks)]
