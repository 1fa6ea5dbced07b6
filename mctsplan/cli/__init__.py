"""The command line. Each command has a file or a folder, and `common` and `games` hold what they share.

A command imports numba, NumPy and Gymnasium only once it runs, since `--help` needs none of them.
"""

import sys
from typing import Annotated

import typer

import mctsplan
from mctsplan.cli import analyse, check, compare, listing, match, play, solve
from mctsplan.cli.common.output import reserve_stdout, say
from mctsplan.errors import MctsplanError, WorkerError
from mctsplan.interrupts import TimelyCtrlC

_BAD_INPUT = 2

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(play.play)
app.command()(solve.solve)
app.command()(analyse.analyse)
app.command()(match.match)
app.command()(compare.compare)
app.command()(check.check)
app.command("list")(listing.list_all)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"mctsplan {mctsplan.__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Monte-Carlo tree search for Gymnasium environments, games and compiled models."""


def run(arguments: list[str]) -> None:
    """Run a command, and end with `SystemExit`."""
    try:
        typer.main.get_command(app).main(arguments, prog_name="mctsplan")
    except WorkerError as error:
        raise SystemExit(f"Error: {error}") from None
    except MctsplanError as error:
        say(f"Error: {error}")
        raise SystemExit(_BAD_INPUT) from None


def main() -> None:
    with reserve_stdout(), TimelyCtrlC():
        run(sys.argv[1:])
