from django.contrib.auth.models import User
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from fleet.keys import hash_key
from uploads.api.auth import Bearer


class TokenAuthentication(Bearer):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        if not (key := self.key(request)):
            return None
        if not (user := User.objects.filter(api_token__key_hash=hash_key(key), is_active=True).first()):
            raise AuthenticationFailed("The API token is wrong or has been revoked.")
        return user, None


def user_of(request: Request) -> User:
    assert isinstance(request.user, User)
    return request.user
