"""The `lexevo` command. Each subcommand imports its heavy libraries only when it runs."""

import gc
import io
import sys
import warnings

import typer

from lexevo.cli import (
    discover,
    induce,
    inference,
    learn,
    montecarlo,
    reproduce,
    run,
    segments,
    view,
)
from lexevo.cli.interrupts import ending_on_ctrl_c
from lexevo.errors import InputError

app = typer.Typer(
    help="Simulate how MaxEnt grammars shape a lexicon, and test real compounds for a leak.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
COMMANDS = (
    run.run,
    run.sweep,
    run.report,
    inference.sensitivity,
    inference.calibrate,
    inference.power,
    view.view,
    induce.induce,
    learn.learn,
    learn.score,
    montecarlo.montecarlo,
    discover.discover,
    segments.segments,
    reproduce.reproduce,
)
for command in COMMANDS:
    app.command()(command)


def main() -> None:
    # Libraries and lists make many objects and little garbage, so frequent collections only slow.
    gc.set_threshold(500_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
        if not sys.stdout.isatty():
            # On Windows a pipe would get the local code page, which has no IPA.
            sys.stdout.reconfigure(encoding="utf-8")
    warnings.formatwarning = lambda message, *_, **__: f"lexevo: {message}\n"  # type: ignore[assignment]
    try:
        with ending_on_ctrl_c():
            app()
    except InputError as error:
        from lexevo.files.writing import printable

        print(*map(printable, f"lexevo: {error}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"lexevo: {where}{error.strerror or error}.")
    except MemoryError:
        sys.exit("lexevo: out of memory.")
