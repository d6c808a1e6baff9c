"""Email, the transport that every site can have."""

from contextlib import suppress
from smtplib import SMTPAuthenticationError, SMTPDataError, SMTPRecipientsRefused, SMTPResponseException
from ssl import SSLError
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.utils.translation import gettext as _

from core.errors import Outage, Refusal
from core.models import Message
from core.outbox.letter import Letter

FIRST_FINAL_CODE = 500  # lower SMTP replies mean "try later"


def deliver(message: Message, letter: Letter) -> None:
    if not settings.EMAIL_ENABLED:
        raise Refusal(_("Email is not set up on this site."))
    server = get_connection()
    try:
        server.open()
    except OSError as error:
        raise Outage(_why_no_connection(error)) from error
    try:
        server.send_messages([_as_email(message, letter)])
    except OSError as error:
        raise _verdict(error, message) from error
    finally:
        with suppress(OSError):  # a failed goodbye changes nothing
            server.close()


def _as_email(message: Message, letter: Letter) -> EmailMessage:
    return EmailMessage(
        letter.subject_line,
        f"{letter.body}\n\n{letter.link}".strip() + "\n",
        to=[message.address],
        attachments=list(letter.attachments),
        headers={"Message-ID": f"<{message.identity}@{urlsplit(settings.SITE_URL).hostname}>"},
    )


def _why_no_connection(error: OSError) -> str:
    if isinstance(error, SMTPAuthenticationError):
        return _("The mail server did not accept the site's login. Check EMAIL_URL.")
    if isinstance(error, SSLError):
        return _("No secure connection to the mail server could be made. Check its certificate, and EMAIL_URL.")
    return _("The mail server cannot be reached.")


def _verdict(error: OSError, message: Message) -> Outage | Refusal:
    """What an error in mid-dialogue means for the message."""
    reply: str | bytes
    if isinstance(error, SMTPRecipientsRefused):
        [(code, reply)] = error.recipients.values()
    elif isinstance(error, SMTPResponseException):
        code, reply = error.smtp_code, error.smtp_error
    else:
        # It may have gone out. Only for an emergency is a second copy better than none.
        unknown = _("The mail server broke off without confirming the email.")
        return Outage(unknown) if message.urgent else Refusal(unknown)
    answer = {"code": code, "reply": reply.decode(errors="replace") if isinstance(reply, bytes) else reply}
    if code < FIRST_FINAL_CODE:
        return Outage(_("The mail server asked to try later (%(code)d %(reply)s).") % answer)
    refused = _("The mail server refused it (%(code)d %(reply)s).") % answer
    # A refused sender is the site's own fault, which an operator can mend while the message waits.
    return Refusal(refused) if isinstance(error, SMTPRecipientsRefused | SMTPDataError) else Outage(refused)
