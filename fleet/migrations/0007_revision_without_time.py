from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0006_last_useful"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="revision",
            name="at",
        ),
    ]
