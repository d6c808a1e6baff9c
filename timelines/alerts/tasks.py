from django.utils import timezone

from core.background import task
from fleet.models import Site
from timelines.alerts.checking import check_site
from timelines.alerts.mail import email_new_alerts


@task("chores", every_s=60)
def check_alerts() -> None:
    for site in Site.objects.all():
        check_site(site, timezone.now())
    email_new_alerts()
