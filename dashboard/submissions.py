"""Makes every form act at most once and lose nothing. A view needs only `{% csrf_token %}` in its form.

- A form that is sent again gets its first answer, and the view does not run. Django masks the CSRF token anew for each
  view of a page, so the token and the values tell one sending from another.
- A page that answers a POST becomes a redirect to a kept copy, which a reload, Back and the language switch can fetch.
  A `TemplateResponse` is kept in every language.
- Answers can hold keys and codes, so they are encrypted with a secret that only the browser keeps.
- A form that could not be carried out leads back to its page, where forms.js puts back what was typed.
"""

import json
import re
import secrets
import time
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from hashlib import sha256
from typing import Any, Literal
from urllib.parse import urlencode

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.utils import timezone, translation
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from core.encryption import cipher
from dashboard.models import Submission

KEPT_FOR = timedelta(hours=1)
LONGEST_WAIT_S = 20  # for the answer to the first of two taps
HASHED_BYTES = 2**23  # of each file; its size and name stand for the rest

SECRET_COOKIE = "form_secret"
UNSENT_COOKIE = "unsent"
ANSWER_PARAMETER = "answer"
TOKEN_FIELD = "csrfmiddlewaretoken"
EARLIER_TOKEN_FIELD = "earlier_token"  # forms.js adds it after Back, since that loads the page with a new token

TOKEN_IN_PAGE = re.compile(rf'(?<=name="{TOKEN_FIELD}" value=")\w+')
MAIN_ELEMENT = re.compile(r"<main\b[^>]*>")


@dataclass
class Answer:
    """What a form's view answered: a redirect, and with it the page if it gave one."""

    user_id: int | None
    location: str = ""
    cookies: list[str] = field(default_factory=list)  # as in Set-Cookie headers
    pages: dict[str, str] = field(default_factory=dict)  # by language


class BrowserSecret:
    """A cookie that lasts while one login uses the browser, even if that has to log in again."""

    def __init__(self, request: HttpRequest) -> None:
        self.text = request.COOKIES.get(SECRET_COOKIE, "")
        prefix = f"{request.user.pk}."
        self.is_new = not self.text or (request.user.is_authenticated and not self.text.startswith(prefix))
        if self.is_new:
            self.text = prefix + secrets.token_urlsafe()

    def fingerprint(self, request: HttpRequest, token: str) -> str:
        values = [pair for pair in request.POST.lists() if pair[0] not in (TOKEN_FIELD, EARLIER_TOKEN_FIELD)]
        files = []
        for _name, uploads in request.FILES.lists():
            for file in uploads:
                files.append([file.name, file.size, sha256(file.read(HASHED_BYTES)).hexdigest()])
                file.seek(0)
        sending = json.dumps([self.text, token, request.get_full_path(), values, files])
        return salted_hmac("form fingerprint", sending, algorithm="sha256").hexdigest()[:40]

    def seal(self, answer: Answer) -> bytes:
        return cipher("form answer", self.text).encrypt(zlib.compress(json.dumps(asdict(answer)).encode()))

    def find_answer(self, fingerprint: str) -> Answer | None:
        """None if there is none yet, it has expired, or it was another browser's."""
        kept = Submission.objects.filter(pk=fingerprint, sent__gt=timezone.now() - KEPT_FOR)
        sealed = kept.values_list("sealed_answer", flat=True).first()
        try:
            return Answer(**json.loads(zlib.decompress(cipher("form answer", self.text).decrypt(bytes(sealed or b"")))))
        except InvalidToken:
            return None


@dataclass
class Exchange:
    """What the middleware knows of one request between its steps."""

    secret: BrowserSecret
    claimed: str = ""  # the fingerprint, if this is the form's first sending
    pages: dict[str, str] = field(default_factory=dict)
    repeated_cookies: list[str] = field(default_factory=list)


class OnceOnlyMiddleware:
    """It stands before the session middleware, so that the answers that it keeps have all their cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        exchange: Exchange | None = vars(request).get("exchange")
        if exchange is None:
            return response
        if exchange.claimed:
            _keep_answer(request, response, exchange)
        for cookie in exchange.repeated_cookies:
            response.cookies.load(cookie)
        if exchange.secret.is_new and (exchange.claimed or _is_page(response)):
            secure = settings.SESSION_COOKIE_SECURE
            response.set_cookie(SECRET_COOKIE, exchange.secret.text, secure=secure, httponly=True, samesite="Lax")
        return response

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        if getattr(view, "csrf_exempt", False):  # the API
            return None
        exchange = Exchange(BrowserSecret(request))
        vars(request)["exchange"] = exchange
        if request.method == "POST":
            _pop_answer_parameter(request)
            return _receive_form(request, exchange, public=not getattr(view, "login_required", True))
        address = request.get_full_path()
        if (fingerprint := _pop_answer_parameter(request)) and "X-Refresh" not in request.headers:
            return _show_kept_page(request, exchange.secret.find_answer(fingerprint), address, view)
        return None

    def process_template_response(self, request: HttpRequest, response: TemplateResponse) -> TemplateResponse:
        exchange: Exchange | None = vars(request).get("exchange")
        if exchange and exchange.claimed:
            for language, _name in settings.LANGUAGES:
                if language != translation.get_language():
                    with translation.override(language):
                        exchange.pages[language] = response.rendered_content
        return response


def page_behind(request: HttpRequest) -> str:
    """The page of this site from which the request came, or else the home page."""
    page = request.headers.get("Referer", "")
    return page if url_has_allowed_host_and_scheme(page, request.get_host()) else "/"


def mark_unsent(response: HttpResponse, reason: Literal["refused", "login-ended"]) -> HttpResponse:
    """Tell forms.js to put back what was typed, once the form's page shows again."""
    response.set_cookie(UNSENT_COOKIE, reason, KEPT_FOR, secure=settings.SESSION_COOKIE_SECURE, samesite="Lax")
    return response


def log_in_again(request: HttpRequest) -> HttpResponse:
    """Answers a form that was sent after its login had ended."""
    messages.warning(request, _("Your login has ended. Log in again to go on where you were."))
    return mark_unsent(redirect_to_login(page_behind(request)), "login-ended")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Answers a failed CSRF check. Logging in again, in any tab, outdates the tokens of the pages that are open."""
    if page_behind(request) == "/" or not _is_from_page(request):
        return render(request, "403.html", status=403)
    return mark_unsent(HttpResponseRedirect(page_behind(request)), "login-ended")


def clear_old_submissions() -> None:
    Submission.objects.filter(sent__lt=timezone.now() - KEPT_FOR).delete()


def _is_from_page(request: HttpRequest) -> bool:
    """Scripts that post JSON send the token in a header, and see to their own retries."""
    return TOKEN_FIELD in request.POST


def _is_page(response: HttpResponse) -> bool:
    return response.status_code == 200 and not response.streaming and "text/html" in response.get("Content-Type", "")


def _pop_answer_parameter(request: HttpRequest) -> str:
    """Views never see it, so that it stays out of the addresses that they make and log."""
    if ANSWER_PARAMETER not in request.GET:
        return ""
    query = request.GET.copy()
    fingerprint = query.pop(ANSWER_PARAMETER)[-1]
    vars(request)["GET"] = query
    request.META["QUERY_STRING"] = query.urlencode()
    return str(fingerprint)


def _receive_form(request: HttpRequest, exchange: Exchange, *, public: bool) -> HttpResponse | None:
    """The answer to a form that must not reach its view, or None for one that may."""
    if not _is_from_page(request):
        return None
    # Whoever goes back to the login page means to log in again.
    earlier_token = "" if public else request.POST.get(EARLIER_TOKEN_FIELD, "")
    fingerprint = exchange.secret.fingerprint(request, earlier_token or str(request.POST[TOKEN_FIELD]))
    may_act = public or request.user.is_authenticated
    if may_act and _claim(fingerprint):
        exchange.claimed = fingerprint
        return None
    answer = _await_answer(exchange.secret, fingerprint)
    if answer and earlier_token:
        messages.info(request, _("You had already sent that, so it was not done a second time."))
        return HttpResponseRedirect(answer.location, status=303)
    if answer:
        exchange.repeated_cookies = answer.cookies  # the browser dropped the first answer when it sent the second
        return HttpResponseRedirect(answer.location, status=303)
    if not may_act:
        return log_in_again(request)
    if _claim(fingerprint):  # the first sending failed
        exchange.claimed = fingerprint
        return None
    messages.warning(request, _("You had already sent that. Look whether it is done before you send it again."))
    return HttpResponseRedirect(page_behind(request), status=303)


def _claim(fingerprint: str) -> bool:
    try:
        with transaction.atomic():
            Submission.objects.create(fingerprint=fingerprint)
    except IntegrityError:
        return False
    return True


def _await_answer(secret: BrowserSecret, fingerprint: str) -> Answer | None:
    deadline = time.monotonic() + LONGEST_WAIT_S
    while Submission.objects.filter(pk=fingerprint, sealed_answer=None).exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    return secret.find_answer(fingerprint)


def _keep_answer(request: HttpRequest, response: HttpResponse, exchange: Exchange) -> None:
    """Seal a redirect or a page, and turn a page into a redirect to its copy. After an error the form may try again."""
    submission = Submission.objects.filter(pk=exchange.claimed)
    answer = Answer(request.user.pk)
    if _is_page(response):
        answer.pages = {translation.get_language(): response.text, **exchange.pages}
        separator = "&" if request.META.get("QUERY_STRING") else "?"
        response["Location"] = request.get_full_path() + separator + urlencode({ANSWER_PARAMETER: exchange.claimed})
        response["Content-Length"] = 0
        response.content = b""
        response.status_code = 303
    if "Location" not in response or UNSENT_COOKIE in response.cookies:
        submission.delete()
        return
    answer.location = response["Location"]
    answer.cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    submission.update(sealed_answer=exchange.secret.seal(answer))


def _show_kept_page(request: HttpRequest, answer: Answer | None, address: str, view: Any) -> HttpResponse:
    if answer and answer.user_id and not request.user.is_authenticated:
        return redirect_to_login(address)
    if not answer or not answer.pages or answer.user_id != request.user.pk:
        if not getattr(view, "login_required", True):
            return HttpResponseRedirect(request.get_full_path())
        return render(request, "expired.html", status=410)
    page = answer.pages.get(translation.get_language())
    if page is None:
        messages.info(request, _("This page stays in the language in which it was made. The next will be in yours."))
        page = next(iter(answer.pages.values()))
    notices = render_to_string("parts/messages.html", request=request)
    page = MAIN_ELEMENT.sub(lambda start: start[0] + notices, page, count=1)
    return HttpResponse(TOKEN_IN_PAGE.sub(get_token(request), page))
