import time

import click


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
def command(host: str, port: int) -> None:
    """Run the real site: web server, workers and beat."""
    from sanitation_site.services import running_site

    with running_site(host, port) as services:
        from django.conf import settings

        from dashboard.accounts.first_admin import welcome_link

        click.echo(f"Broomline is at {settings.SITE_URL}, with its data in {settings.DATA}. Ctrl-C stops it.")
        if host == "0.0.0.0" and services.url == settings.SITE_URL:
            click.echo("Other machines are turned away until BROOMLINE_URL is the address that they use.")
        if link := welcome_link():
            click.echo(f"Create the first admin at {link}")
        while True:
            time.sleep(1)
            services.revive()
