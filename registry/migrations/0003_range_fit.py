from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0002_sweeping_and_merging"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelversion",
            name="range_fit",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="ranges_from_workers",
            field=models.BooleanField(default=False),
        ),
    ]
