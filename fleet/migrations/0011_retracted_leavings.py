from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0010_retracted_absences"),
    ]

    operations = [
        migrations.AddField(
            model_name="retraction",
            name="is_leaving",
            field=models.BooleanField(default=False),
        ),
    ]
