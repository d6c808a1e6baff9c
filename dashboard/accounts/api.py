"""Logins and service tokens in the API, for a review of who has access."""

from typing import Any

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

from dashboard.accounts.roles import PLACES
from dashboard.api.auth import reader_of
from dashboard.api.lists import ListView, documented
from dashboard.api.serializers import CrewNameSerializer, SiteNameSerializer
from fleet.access import Permission, is_admin, managed_logins, may_read, staff_logins
from fleet.models.logins import Scope, ServiceToken


class LoginSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    username = serializers.CharField()
    email = serializers.CharField(allow_blank=True)
    may_log_in = serializers.BooleanField(source="is_active")
    last_login = serializers.DateTimeField(allow_null=True)
    single_sign_on = serializers.BooleanField()
    second_factor = serializers.BooleanField()
    admin = serializers.SerializerMethodField()
    manages = SiteNameSerializer(source="managed_sites", many=True)
    supervises = CrewNameSerializer(source="crews", many=True)
    inspects = SiteNameSerializer(source="inspected_sites", many=True)

    def get_admin(self, login: User) -> bool:
        return is_admin(login)


@documented("logins", "The logins of people who are not just workers", "A manager reads those that they may edit.")
class LoginsView(ListView):
    scopes = {"GET": Scope.READ_LOGINS}
    serializer = LoginSerializer
    stamps = []

    def readable(self, request: Request) -> QuerySet[User]:
        """A token that lacks a site is refused, or a review would miss the admins without knowing it."""
        return self.visible(reader_of(request, Permission.ADMINISTER if request.auth else Permission.MANAGE))

    def visible(self, user: User) -> QuerySet[User]:
        logins = staff_logins()
        if not may_read(user, Permission.ADMINISTER):
            logins = logins.filter(pk__in=managed_logins(user))
        return logins.prefetch_related(*PLACES).annotate(
            single_sign_on=Exists(SocialAccount.objects.filter(user=OuterRef("pk"))),
            second_factor=Exists(Authenticator.objects.filter(user=OuterRef("pk"))),
        )


class ServiceTokenSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    login = serializers.CharField(source="user.username", help_text="As the log names it.")
    scopes = serializers.ListField(child=serializers.CharField())
    sites = serializers.SerializerMethodField()
    issued = serializers.DateTimeField()
    expires = serializers.DateTimeField()
    revoked = serializers.DateTimeField(allow_null=True)
    last_used = serializers.DateTimeField(allow_null=True)

    @extend_schema_field(SiteNameSerializer(many=True))
    def get_sites(self, token: ServiceToken) -> Any:
        return SiteNameSerializer([*token.user.managed_sites.all(), *token.user.inspected_sites.all()], many=True).data


@documented("service_tokens", "Service tokens, without their keys", "For admins.")
class ServiceTokensView(ListView):
    scopes = {"GET": Scope.READ_LOGINS}
    serializer = ServiceTokenSerializer
    permission = Permission.ADMINISTER
    stamps = []

    def visible(self, user: User) -> QuerySet[ServiceToken]:
        return ServiceToken.objects.prefetch_related("user__managed_sites", "user__inspected_sites").order_by("pk")
