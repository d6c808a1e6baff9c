"""Logins and service tokens in the API, for a review of who has access."""

from collections.abc import Sequence
from typing import Any

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from dashboard.access import find_member
from dashboard.accounts.roles import PLACES
from dashboard.api.auth import ANY_SCOPE, reader_of
from dashboard.api.lists import ListView, RowView, documented
from dashboard.api.serializers import CrewNameSerializer, SiteNameSerializer, WorkerReferenceSerializer
from dashboard.audit import log_view
from dashboard.models import ProviderGroup
from fleet.access import Permission, is_admin, managed_logins, may_read, staff_logins
from fleet.models.logins import Scope, ServiceToken


class PlacesSerializer(serializers.Serializer[Any]):
    manages = SiteNameSerializer(source="managed_sites", many=True)
    supervises = CrewNameSerializer(source="crews", many=True)
    inspects = SiteNameSerializer(source="inspected_sites", many=True)


class LoginSerializer(PlacesSerializer):
    id = serializers.IntegerField()
    username = serializers.CharField()
    email = serializers.CharField(allow_blank=True)
    may_log_in = serializers.BooleanField(source="is_active")
    last_login = serializers.DateTimeField(allow_null=True)
    has_password = serializers.BooleanField(source="has_usable_password")
    single_sign_on = serializers.BooleanField()
    second_factor = serializers.BooleanField()
    admin = serializers.SerializerMethodField()

    def get_admin(self, login: User) -> bool:
        return is_admin(login)


@documented("logins", "The logins of people who are not just workers", "A manager reads those that they may edit.")
class LoginsView(ListView):
    scopes = {"GET": Scope.READ_LOGINS}
    serializer = LoginSerializer
    permission = Permission.MANAGE
    stamps = []

    def visible(self, user: User) -> QuerySet[User]:
        logins = staff_logins()
        if not may_read(user, Permission.ADMINISTER):
            logins = logins.filter(pk__in=managed_logins(user))
        return _with_ways_in(logins)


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


class ProviderGroupSerializer(PlacesSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    admin = serializers.BooleanField()


@documented("provider_groups", "The roles that single sign-on gives to each of the provider's groups", "For admins.")
class ProviderGroupsView(ListView):
    scopes = {"GET": Scope.READ_LOGINS}
    serializer = ProviderGroupSerializer
    permission = Permission.ADMINISTER
    stamps = []

    def visible(self, user: User) -> QuerySet[ProviderGroup]:
        return ProviderGroup.objects.prefetch_related(*PLACES).order_by("name")


class OwnLoginSerializer(LoginSerializer):
    worker = WorkerReferenceSerializer(allow_null=True, help_text="Whose record is your own.")


@documented("own_login", "Your own login, or a service token's, with its roles")
class OwnLoginView(RowView):
    scopes = {"GET": ANY_SCOPE}
    serializer = OwnLoginSerializer
    permission = None

    def visible(self, user: User) -> QuerySet[User]:
        return _with_ways_in(User.objects.filter(pk=user.pk))

    def worker_ids(self, rows: Sequence[User]) -> set[int]:
        return {login.worker.pk for login in rows if hasattr(login, "worker")}


class WorkersLoginSerializer(serializers.Serializer[Any]):
    username = serializers.CharField()
    may_log_in = serializers.BooleanField(source="is_active")
    has_password = serializers.BooleanField(source="has_usable_password", help_text="Not until their code is used.")


@documented("worker_login", "The state of a worker's login", "A worker without one gets 404.")
class WorkersLoginView(RowView):
    scopes = {"GET": Scope.READ_PEOPLE}
    serializer = WorkersLoginSerializer

    def find(self, request: Request, **lookup: Any) -> User:
        worker = find_member(reader_of(request, self.permission), **lookup)
        log_view(request, worker=worker)
        if worker.user is None:
            raise NotFound("This worker has no login.")
        return worker.user


def _with_ways_in(logins: QuerySet[User]) -> QuerySet[User]:
    return logins.prefetch_related(*PLACES).annotate(
        single_sign_on=Exists(SocialAccount.objects.filter(user=OuterRef("pk"))),
        second_factor=Exists(Authenticator.objects.filter(user=OuterRef("pk"))),
    )
