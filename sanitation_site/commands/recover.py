import click

from sanitation_site import environment
from sanitation_site.start import open_upgraded_site


@click.command()
@click.argument("username")
@click.option("--admin", is_flag=True, help="Also make the login an admin, and create it if there is none.")
def command(username: str, admin: bool) -> None:
    """Let somebody who is locked out choose a new password.

    It unblocks the login, and ends its password, second factors, link to single sign-on, sessions and API token.
    """
    open_upgraded_site()
    from django.conf import settings
    from django.urls import reverse

    from dashboard.accounts.recovery import recover

    login, code = recover(username, make_admin=admin)
    path = reverse("login-code")
    # Without the setting, only `serve` knows which host and port it was given.
    page = settings.SITE_URL + path if environment.text("BROOMLINE_URL") else f"{path} at the site's address"
    click.echo(f"Open {page} and give the username {login} with the code {code}")
