from django.utils import timezone

from core.background import task
from fleet.models import Site
from timelines.alerts.checking import check_site


@task("chores", every_s=60)
def check_alerts() -> None:
    for site in Site.objects.all():
        check_site(site, timezone.now())
