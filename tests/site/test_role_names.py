from fleet.access import Role
from sanitation_site import sign_in


def test_the_settings_know_every_role():
    """They are read before `fleet.access` can be, and so keep a list of their own."""
    assert list(Role) == sign_in.ROLES
