from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from core import outbox
from core.models import Message

PASSWORD_LINK = "password-link"


@outbox.kind(PASSWORD_LINK)
def password_link(message: Message) -> outbox.Letter | None:
    """The token is made only now, so it never rests in the outbox."""
    user = message.user
    if not user or not user.is_active or not user.has_usable_password() or user.email != message.address:
        return None
    arguments = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    paragraphs = [
        _("To choose a new password for the login %(username)s, open this link:") % {"username": user.username},
        settings.SITE_URL + reverse("password-reset", args=arguments),
        _("If you did not ask for this, do nothing: your password stays as it is."),
    ]
    return outbox.Letter(_("Choose a new password for Broomline"), "\n\n".join(paragraphs) + "\n")
