import click

from core.errors import Refusal
from sanitation_site import data_folder, environment
from sanitation_site.start import check_database_and_storage, start_django


@click.command()
def command() -> None:
    """Go on with a database whose files or secret are lost for good.

    The site takes the storage and the data folder that it is given now. What is missing is listed on the System page
    as it is needed. A new secret logs everybody out, and their second factors must be set up again.
    """
    if not environment.text("DATABASE_URL"):  # the database is in the folder, so a new one could hold no site
        data_folder.require_data_folder()
    start_django()
    from sanitation_site.stored_files import mark_storage, site_name

    check_database_and_storage()
    if not site_name():
        raise Refusal("This database holds no site. Give this command the site's BROOMLINE_DATA and DATABASE_URL.")
    mark_storage()
    click.echo("The site has taken this storage and data folder for its own. Start it as usual.")
