"""The `broomline` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from core.call_stack import in_one_chunk
from core.errors import Refusal
from sanitation_site import commands


class Commands(click.Group):
    """A command is the function `command` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__) if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    @in_one_chunk
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has seen enough
        except click.UsageError as error:
            raise click.ClickException(error.format_message()) from error
        except (Refusal, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
@click.version_option(package_name="broomline")
def main() -> None:
    """Turn wrist acceleration into a fair account of sanitation work."""
