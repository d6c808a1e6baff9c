import time

import click


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
def command(host: str, port: int) -> None:
    """Run the real site: web server, workers and beat."""
    from sanitation_site import data_folder, environment
    from sanitation_site.services import prepare_elsewhere, running_site

    welcome: list[str] = []  # the link for the first admin, which is shown once it works
    with running_site(host, port, lambda: welcome.append(prepare_elsewhere())) as services:
        address = environment.site_address().geturl()
        click.echo(f"Broomline is at {address}, with its data in {data_folder.data_folder()}. Ctrl-C stops it.")
        if host == "0.0.0.0" and services.url == address:
            click.echo("Other machines are turned away until BROOMLINE_URL is the address that they use.")
        click.echo("".join(welcome), nl=False)
        while True:
            time.sleep(1)
            services.revive()
