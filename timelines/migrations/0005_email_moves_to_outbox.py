from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("timelines", "0004_carry_over")]

    operations = [
        migrations.RemoveField("alert", "email_due"),
        migrations.RemoveField("reportschedule", "error"),
        migrations.RemoveField("reportschedule", "last_sent"),
    ]
