from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("rights", "0003_carry_over")]

    operations = [
        migrations.RemoveField("retention", "samples_days"),
        migrations.RemoveField("retention", "results_days"),
        migrations.RemoveField("retention", "samples_gone_before"),
        migrations.RemoveField("retention", "results_gone_before"),
        migrations.DeleteModel("DoomedFile"),
    ]
