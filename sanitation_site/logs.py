import logging
import re

SECRETS_IN_ADDRESSES = re.compile(
    r"""
      (?<=token=)[\w%-]+                    # a key, from an app whose only setting is an address
    | (?<=id=)k[\w-]{43}                    # a key, as Traccar Client's device identifier
    | (?:(?<=[?&]lat=)|(?<=[?&]lon=)|(?<=[?&]location=))[^&\s]+  # its position, which may lie off shift
    | (?<=/login/reset/)[\w-]+/[\w-]+       # the link for a new password
    | (?<=/welcome/)\w+                     # the first admin's link
    | (?<=[?&]code=)[^&\s]+                 # an OpenID provider's answer
    """,
    re.VERBOSE,
)


class WithoutKeys(logging.Formatter):
    """Hides the secrets and positions that an address can hold, since the web server logs an address that fails."""

    def format(self, record: logging.LogRecord) -> str:
        return SECRETS_IN_ADDRESSES.sub("HIDDEN", super().format(record))
