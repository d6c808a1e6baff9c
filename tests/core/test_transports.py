"""Each transport against a server on loopback that accepts, refuses, fails and hangs."""

import json
import random
import re
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode

import http_ece
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid
from standardwebhooks import Webhook, WebhookVerificationError

from core import outbox
from core.errors import Refusal
from core.models import Channel, Message
from core.outbox.transports import http, messengers, push, webhook
from tests.factories import deliver_due
from tests.receivers import receiver

pytestmark = pytest.mark.django_db
Outcome = Message.Outcome
BROWSER_KEY, BROWSER_SECRET = ec.generate_private_key(ec.SECP256R1()), secrets.token_bytes(16)
KEYS = {
    "p256dh": urlsafe_b64encode(
        BROWSER_KEY.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    ).decode(),
    "auth": urlsafe_b64encode(BROWSER_SECRET).decode(),
}
SIGNING_SECRET = webhook.new_signing_secret()


@outbox.kind("marked")
def marked(message):
    return outbox.Letter("<b>@all", "Long", brief="*a* <i>", link="https://example.org/1", event="e", facts={"id": 1})


@pytest.fixture
def send(monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_S", 0.3)
    monkeypatch.setattr(messengers, "TIMEOUT_S", 0.3)
    with receiver() as server:

        def by(transport, path="200", query=""):
            url = f"http://{server.host}/{path}"
            channel = Channel(transport=transport)
            channel.secrets = {
                "push": {"endpoint": url, "keys": KEYS},
                "apprise": {"url": f"json://{server.host}/{path}{query}"},
                "webhook": {"url": url, "signing_secret": SIGNING_SECRET},
            }[transport]
            channel.save()
            outbox.send("marked", [outbox.by_channel(channel, "en")], urgent=True)
            deliver_due()
            return channel.messages.get(), server.requests

        yield by


@pytest.mark.parametrize("transport", ["push", "apprise", "webhook"])
@pytest.mark.parametrize(
    ("path", "outcome"),
    [("200", Outcome.SENT), ("403", Outcome.FAILED), ("503", Outcome.RETRYING), ("hang", Outcome.RETRYING)],
)
def test_each_answer_has_its_outcome_and_no_error_gives_the_address_away(send, caplog, transport, path, outcome):
    message, requests = send(transport, path)
    if transport == "apprise" and outcome == Outcome.FAILED:  # Apprise does not tell a refusal from a failure
        outcome = Outcome.RETRYING
    assert (message.outcome, len(requests)) == (outcome, 1)
    assert "127.0.0.1" not in message.error + caplog.text
    assert b"127.0.0.1" not in bytes(message.channel.sealed)


def test_a_webhook_verifies_with_the_specifications_library(send):
    _, [request] = send("webhook")
    payload = Webhook(SIGNING_SECRET).verify(request.body, request.headers)
    assert (payload["type"], payload["data"]) == ("e", {"id": 1})
    with pytest.raises(WebhookVerificationError):
        Webhook(webhook.new_signing_secret()).verify(request.body, request.headers)


def test_a_redirect_is_not_followed(send):
    message, requests = send("webhook", "307")
    assert (message.outcome, len(requests)) == (Outcome.FAILED, 1)


def test_only_the_browser_can_read_a_push_and_the_site_has_signed_it(send):
    _, [request] = send("push")
    shown = json.loads(http_ece.decrypt(request.body, private_key=BROWSER_KEY, auth_secret=BROWSER_SECRET))
    assert shown == {"title": "<b>@all", "body": "*a* <i>", "link": "https://example.org/1", "urgent": True}
    token, key = re.fullmatch(r"vapid t=(.+),k=(.+)", request.headers["Authorization"]).groups()
    assert key == push.public_key()
    signed, signature = token.rsplit(".", 1)
    assert Vapid.from_raw_public(key.encode()).verify_token(signed.encode(), signature)
    assert json.loads(urlsafe_b64decode(signed.split(".")[1] + "=="))["aud"].startswith("https://127.0.0.1:")


def test_a_subscription_that_the_browser_ended_is_no_longer_counted_on(send):
    message, _ = send("push", "410")
    assert Channel.objects.get().least_severity == Channel.Wanted.NONE
    assert "Turn them on again" in message.error


@pytest.mark.parametrize(
    "endpoint",
    [
        "http://fcm.googleapis.com/x",
        "https://fcm.googleapis.com.example.org/x",
        "https://fcm.googleapis.com@example.org/x",
        "https://fcm.googleapis.com:8443/x",
        "https://example.org/.notify.windows.com/x",
    ],
)
def test_a_push_address_is_held_to_the_known_services(endpoint):
    push.check_subscription({"endpoint": "https://fcm.googleapis.com/fcm/send/x", "keys": KEYS})
    with pytest.raises(Refusal, match="does not know"):
        push.check_subscription({"endpoint": endpoint, "keys": KEYS})


def test_damaged_keys_of_a_browser_are_taken_or_refused():
    chance = random.Random(1)
    outcomes = set()
    for _ in range(100):
        name = chance.choice(list(KEYS))
        place = chance.randrange(len(KEYS[name]))
        damaged = KEYS[name][:place] + chance.choice(["", "=", "é", "\0", "A" * 99]) + KEYS[name][place + 1 :]
        try:
            push.check_subscription({"endpoint": "https://fcm.googleapis.com/x", "keys": KEYS | {name: damaged}})
            outcomes.add("taken")
        except Refusal:
            outcomes.add("refused")
    assert outcomes == {"taken", "refused"}


@pytest.mark.parametrize(("markup", "escaped"), [("html", "&lt;i&gt;"), ("markdown", r"\*a\*")])
def test_peoples_text_stays_text_in_a_messenger(send, markup, escaped):
    _, [request] = send("apprise", query=f"?format={markup}")
    sent = json.loads(request.body)
    assert escaped in sent["message"]
    assert "@all" not in sent["title"]
