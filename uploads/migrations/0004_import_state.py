from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("uploads", "0003_carry_over")]

    operations = [migrations.RemoveField(model_name="fileimport", name="state")]
