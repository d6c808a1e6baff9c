from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("training", "0003_carry_over")]

    operations = [
        migrations.RemoveField("run", "failure"),
        migrations.RemoveField("unsuretime", "stale"),
        migrations.RemoveField("reprocessing", "expired_blocks"),
    ]
