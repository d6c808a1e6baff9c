import logging
import re


class WithoutKeys(logging.Formatter):
    """Some watches can only send their key in the address, and the web server logs an address that fails."""

    def format(self, record: logging.LogRecord) -> str:
        return re.sub(r"(?<=token=)[\w%-]+", "HIDDEN", super().format(record))
