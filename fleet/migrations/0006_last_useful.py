from django.db import migrations, models


def take_last_contact(apps, schema_editor):
    apps.get_model("fleet", "Device").objects.update(last_useful=models.F("last_contact"))


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0005_dates_that_a_look_showed"),
    ]

    operations = [
        migrations.AddField(
            model_name="device",
            name="last_useful",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.RunPython(take_last_contact),
    ]
