import pytest

from training import running


@pytest.fixture(autouse=True)
def no_renewals(monkeypatch):
    """The renewing thread has a connection of its own, which cannot see into a test's transaction."""
    monkeypatch.setattr(running, "RENEW_EVERY_S", 3600)
