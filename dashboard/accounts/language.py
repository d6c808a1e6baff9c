"""A login keeps its language, on any phone and in its mail."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.utils.translation import get_language
from django.views.i18n import set_language

from fleet.models.logins import Preferences

CHOSEN_BEFORE_LOGIN = "chose_language"


@login_not_required
def switch_language(request: HttpRequest) -> HttpResponse:
    language = request.POST.get("language")
    if language in dict(settings.LANGUAGES):
        if request.user.is_authenticated:
            Preferences.objects.update_or_create(user=request.user, defaults={"language": language})
        else:
            request.session[CHOSEN_BEFORE_LOGIN] = True
    return set_language(request)


def resume_language(request: HttpRequest, response: HttpResponse, user: User) -> None:
    """Go on in the login's language, unless another was just chosen on the login page."""
    preferences, _created = Preferences.objects.get_or_create(user=user, defaults={"language": get_language()})
    if request.session.pop(CHOSEN_BEFORE_LOGIN, False):
        preferences.language = get_language()
        preferences.save()
    response.set_cookie(settings.LANGUAGE_COOKIE_NAME, preferences.language, settings.LANGUAGE_COOKIE_AGE)
