"""A real mail server on loopback, with TLS and a login. It defers or refuses some recipients, by their address."""

import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.sites import free_port

USER, PASSWORD = "broomline", "mail-password"


class Mailbox:
    """`replies` maps an address to the reply that it gets, and `refused_text` is what no message may hold."""

    def __init__(self):
        self.received, self.replies, self.refused_text = [], {}, None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.replies:
            return self.replies[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        if self.refused_text and self.refused_text in message.get_body().get_content():
            return "554 Looks like spam"
        self.received += [(address, message) for address in envelope.rcpt_tos]
        return "250 OK"

    def addresses(self):
        return sorted(address for address, _ in self.received)


def check_login(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login.decode(), login.password.decode()) == (USER, PASSWORD), handled=False)


@contextmanager
def mail_server(folder, scheme="smtp+tls"):
    """Gives the mailbox, whose `environment` makes a site use and trust the server."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    if scheme == "smtp+tls":
        tls = {"tls_context": context, "require_starttls": True, "auth_required": True}
    else:  # the server does not count TLS from the first byte as TLS
        tls = {"ssl_context": context, "auth_require_tls": False}
    mailbox, port = Mailbox(), free_port()
    mailbox.environment = {
        "EMAIL_URL": f"{scheme}://{USER}:{PASSWORD}@127.0.0.1:{port}",
        "SSL_CERT_FILE": str(folder / "authority.pem"),
    }
    controller = Controller(mailbox, "127.0.0.1", port, authenticator=check_login, **tls)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
