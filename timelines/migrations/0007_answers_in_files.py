from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0008_former_supervisors"),
        ("registry", "0005_calm_colours"),
        ("timelines", "0006_emergencies"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="block",
            name="block_unjoined",
        ),
        migrations.RemoveField(
            model_name="block",
            name="joined",
        ),
        migrations.AddField(
            model_name="block",
            name="file",
            field=models.FileField(blank=True, db_default="", upload_to=""),
        ),
        migrations.AddIndex(
            model_name="block",
            index=models.Index(
                condition=models.Q(("due", None), ("tries", 0), ("file", ""), ("version__isnull", False)),
                fields=["start"],
                name="block_unjoined",
            ),
        ),
    ]
