"""What the transports that speak HTTP share."""

from http import HTTPStatus

import requests
from django.utils.translation import gettext as _

from core.errors import Outage, Refusal

TIMEOUT_S = 10
PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def post(url: str, body: bytes, headers: dict[str, str]) -> int:
    """Send one request, and give the answer's status.

    It follows no redirect and reads no body, so a receiver can neither send the site elsewhere nor keep it busy.
    """
    try:
        with requests.post(url, body, headers=headers, timeout=TIMEOUT_S, allow_redirects=False, stream=True) as answer:
            return answer.status_code
    # The errors' own words hold the address, which is a secret.
    except requests.Timeout:
        raise Outage(_("The receiver did not answer in time.")) from None
    except requests.exceptions.SSLError:
        raise Outage(_("No secure connection to the receiver could be made. Check its certificate.")) from None
    except requests.RequestException:
        raise Outage(_("The receiver cannot be reached.")) from None


def check(status: int) -> None:
    """Raise what the status means for the message, unless it was accepted."""
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in PASSING:
        raise Outage(_("The receiver failed (HTTP %(status)d).") % {"status": status})
    if status >= HTTPStatus.MULTIPLE_CHOICES:
        raise Refusal(_("The receiver refused it (HTTP %(status)d).") % {"status": status})
