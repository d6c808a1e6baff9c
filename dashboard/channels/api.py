"""Channels, what became of their messages, and scheduled emails in the API. A channel's address is a secret."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core.models import Channel, Message
from dashboard.api.fields import Id
from dashboard.api.lists import ListQuery, ListView, documented
from dashboard.api.serializers import CrewNameSerializer, SiteNameSerializer, WorkerReferenceSerializer
from dashboard.reports.schedules import visible_report_schedules
from dashboard.streets import schedules as service_schedules
from fleet.access import Permission, may_read
from fleet.models.logins import Scope
from streets.models import ServiceSchedule
from timelines.models.reports import Grouping, Period, ReportSchedule

WANTED = [wanted.name.lower() for wanted in Channel.Wanted]


class ChannelSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField(source="__str__")
    transport = serializers.ChoiceField(Channel.Transport.values)
    login = serializers.CharField(source="user.username", allow_null=True, help_text="Whose it is. Null for a webhook.")
    alerts = serializers.SerializerMethodField(help_text=f"Which it carries: one of {', '.join(WANTED)}.")
    events = serializers.ListField(child=serializers.CharField(), help_text="What else a webhook is told of.")
    failing = serializers.BooleanField(help_text="Its last message was not delivered.")
    created = serializers.DateTimeField()

    def get_alerts(self, channel: Channel) -> str:
        return Channel.Wanted(channel.least_severity).name.lower()


@documented("channels", "Channels, without their addresses", "Your own. An admin also reads messengers and webhooks.")
class ChannelsView(ListView):
    scopes = {"GET": Scope.READ_MESSAGES}
    serializer = ChannelSerializer
    stamps = []

    def visible(self, user: User) -> QuerySet[Channel]:
        theirs = Q(user=user)
        if may_read(user, Permission.ADMINISTER):
            theirs |= Q(transport__in=Channel.ENTERED_BY_ADMINS)
        return Channel.objects.filter(theirs).select_related("user")


class DeliverySerializer(serializers.Serializer[Any]):
    """What became of one message."""

    id = serializers.IntegerField()
    transport = serializers.ChoiceField(Channel.Transport.values)
    login = serializers.CharField(source="user.username", allow_null=True, help_text="Whom it was for, if a login.")
    channel_id = serializers.IntegerField(allow_null=True, help_text="Null for an email.")
    created = serializers.DateTimeField()
    outcome = serializers.ChoiceField(Message.Outcome.values)
    sent = serializers.DateTimeField(allow_null=True)
    error = serializers.CharField(allow_blank=True, help_text="Why the last try failed.")


class MessageSerializer(DeliverySerializer):
    kind = serializers.CharField(help_text="Such as emergency, report or test.")
    email = serializers.SerializerMethodField(help_text="The address, if it is an email.")

    def get_email(self, message: Message) -> str | None:
        return message.address if message.transport == Channel.Transport.EMAIL else None


class MessageQuery(ListQuery):
    channel = Id(required=False, help_text="Only this channel's, by its id.")


@documented("messages", "What became of each message", "Your own. An admin reads all. The newest come first.")
class MessagesView(ListView):
    scopes = {"GET": Scope.READ_MESSAGES}
    serializer = MessageSerializer
    query = MessageQuery
    stamps = ["created", "sent"]
    compared = ["due", "error"]

    def visible(self, user: User) -> QuerySet[Message]:
        own = Q(user=user, transport=Channel.Transport.EMAIL) | Q(channel__user=user)
        messages = Message.objects.all() if may_read(user, Permission.ADMINISTER) else Message.objects.filter(own)
        return messages.select_related("user").order_by("-pk")

    def matching(self, asked: dict[str, Any]) -> Q:
        return Q(channel=asked["channel"]) if "channel" in asked else Q()

    def unstamped(self, user: User, visible: QuerySet[Message]) -> QuerySet[Message]:
        """Only a success leaves a stamp."""
        return visible.filter(sent=None)


class ScheduleSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    owner = serializers.CharField(source="owner.username", help_text="The email holds what this login may see.")
    recipients = serializers.ListField(child=serializers.CharField())
    language = serializers.CharField()
    period = serializers.ChoiceField(Period.values)
    next_first = serializers.DateField(help_text="The first date of the next period to be sent.")


class ReportScheduleSerializer(ScheduleSerializer):
    by = serializers.ChoiceField(Grouping.values)
    site = SiteNameSerializer(allow_null=True)
    crew = CrewNameSerializer(allow_null=True)
    worker = WorkerReferenceSerializer(allow_null=True)
    latest_messages = serializers.SerializerMethodField(help_text="Those of the last period that was sent.")

    @extend_schema_field(MessageSerializer(many=True))
    def get_latest_messages(self, schedule: ReportSchedule) -> Any:
        return MessageSerializer(schedule.latest_messages(), many=True).data


@documented("report_schedules", "Reports that go out by email", "Your own. An admin reads all.")
class ReportSchedulesView(ListView):
    scopes = {"GET": Scope.READ_MESSAGES}
    serializer = ReportScheduleSerializer
    stamps = []

    def visible(self, user: User) -> QuerySet[ReportSchedule]:
        return visible_report_schedules(user).select_related("owner", "site", "crew", "worker")


class ServiceScheduleSerializer(ScheduleSerializer):
    site = SiteNameSerializer()
    latest_messages = serializers.SerializerMethodField(help_text="Those of the last period that was sent.")

    @extend_schema_field(MessageSerializer(many=True))
    def get_latest_messages(self, schedule: ServiceSchedule) -> Any:
        return MessageSerializer(schedule.latest_messages(), many=True).data


@documented("service_schedules", "Service reports that go out by email", "Your own, and those of sites you manage.")
class ServiceSchedulesView(ListView):
    scopes = {"GET": Scope.READ_MESSAGES}
    serializer = ServiceScheduleSerializer
    permission = Permission.INSPECT
    stamps = []

    def visible(self, user: User) -> QuerySet[ServiceSchedule]:
        return service_schedules.visible_service_schedules(user).select_related("owner", "site")
