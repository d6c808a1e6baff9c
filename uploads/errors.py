from core.errors import Refusal


class TooMuch(Refusal):
    """Input past a stated limit, which would be taken in parts. The API answers it with 413."""


class Malformed(Refusal):
    """A body that cannot even be parsed."""
