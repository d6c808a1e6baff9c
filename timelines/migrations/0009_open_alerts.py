from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("timelines", "0008_report_schedules_are_jobs")]

    operations = [
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                condition=models.Q(("closed", None)),
                fields=["closed", "kind", "crew", "acknowledged"],
                name="open_alerts",
            ),
        ),
    ]
