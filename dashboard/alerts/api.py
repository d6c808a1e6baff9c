"""Alerts and emergencies, and the limits behind them, in the API."""

from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core.models import Severity
from dashboard.api.lists import ListView, WorkerQuery, documented
from dashboard.api.serializers import CrewNameSerializer, SiteNameSerializer, WorkerReferenceSerializer
from fleet.access import own_records, supervised_sites
from fleet.models import Site
from fleet.models.logins import Scope
from timelines.alerts.limits import limits_of
from timelines.emergencies.answering import to_follow
from timelines.models.alerts import EMERGENCIES, Alert, HotDay, Limits

SEVERITY_NAMES = [severity.name.lower() for severity in Severity]


class AlertQuery(WorkerQuery):
    kind = serializers.ChoiceField(Alert.Kind.values, required=False)
    state = serializers.ChoiceField(["open", "closed"], required=False)


class PlaceSerializer(serializers.Serializer[Any]):
    lat = serializers.FloatField()
    lon = serializers.FloatField()
    accuracy_m = serializers.FloatField(allow_null=True)


class AlertSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(Alert.Kind.values)
    severity = serializers.SerializerMethodField(help_text=f"One of {', '.join(SEVERITY_NAMES)}.")
    worker = WorkerReferenceSerializer(allow_null=True, help_text="Null for a call from a device that nobody wears.")
    crew = CrewNameSerializer(allow_null=True)
    date = serializers.DateField(source="working_date", help_text="The worker's day, which a night shift keeps open.")
    amount = serializers.IntegerField(help_text="What was measured when it opened: seconds, or a battery's per cent.")
    silence = serializers.ChoiceField(Alert.Silence.values, allow_blank=True, help_text="Why a watch is silent.")
    watch = serializers.CharField(source="device", allow_null=True, help_text="In an emergency, the device's serial.")
    place = PlaceSerializer(source="called_from", allow_null=True, help_text="Where a call for help or a fall was.")
    opened = serializers.DateTimeField()
    acknowledged = serializers.DateTimeField(allow_null=True)
    acknowledged_by = serializers.CharField(allow_blank=True)
    closed = serializers.DateTimeField(allow_null=True)
    closed_by = serializers.CharField(allow_blank=True)
    ending = serializers.ChoiceField(Alert.Ending.values, allow_blank=True, help_text="Why it closed.")
    note = serializers.CharField(allow_blank=True)
    changed_at = serializers.DateTimeField()

    def get_severity(self, alert: Alert) -> str:
        return alert.severity.name.lower()


@documented("alerts", "Alerts and emergencies", "Those of your crews, and your own. The newest come first.")
class AlertsView(ListView):
    scopes = {"GET": Scope.READ_ALERTS}
    serializer = AlertSerializer
    permission = None
    query = AlertQuery
    worker = "worker"

    def visible(self, user: User) -> QuerySet[Alert]:
        alerts = to_follow(user) | Alert.objects.filter(own_records(user))
        return alerts.prefetch_related("worker__site", "crew", "device", "emergency__event").order_by("-pk")

    def matching(self, asked: dict[str, Any]) -> Q:
        wanted = super().matching(asked)
        if "kind" in asked:
            wanted &= Q(kind=asked["kind"])
        if "state" in asked:
            wanted &= Q(closed__isnull=asked["state"] == "open")
        return wanted

    def changed(self, since: datetime) -> Q:
        """An open emergency gets a place, or reaches more people, without a change to its own row."""
        return super().changed(since) | Q(kind__in=EMERGENCIES, closed=None)


class HotDaySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    site = SiteNameSerializer()
    date = serializers.DateField()


@documented("hot_days", "The dates on which a site's stricter limits hold")
class HotDaysView(ListView):
    scopes = {"GET": Scope.READ_ALERTS}
    serializer = HotDaySerializer
    stamps = []

    def visible(self, user: User) -> QuerySet[HotDay]:
        return HotDay.objects.filter(site__in=supervised_sites(user)).select_related("site").order_by("date", "pk")


class LimitsSerializer(serializers.ModelSerializer[Limits]):
    class Meta:
        model = Limits
        fields = ["work_min", "break_min", "rest_h", "silent_min", "not_worn_min", "battery_percent", "email"]


class SiteLimitsSerializer(SiteNameSerializer):
    usual = serializers.SerializerMethodField()
    hot = serializers.SerializerMethodField(help_text="On hot days.")

    @extend_schema_field(LimitsSerializer)
    def get_usual(self, site: Site) -> Any:
        return LimitsSerializer(limits_of(site.pk, hot=False)).data

    @extend_schema_field(LimitsSerializer)
    def get_hot(self, site: Site) -> Any:
        return LimitsSerializer(limits_of(site.pk, hot=True)).data


@documented("alert_limits", "Each site's limits, past which an alert opens")
class LimitsView(ListView):
    scopes = {"GET": Scope.READ_ALERTS}
    serializer = SiteLimitsSerializer
    stamps = []

    def visible(self, user: User) -> QuerySet[Site]:
        return supervised_sites(user)
