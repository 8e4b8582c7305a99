"""The arguments that every scenario script takes."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lexevo


def parse(description: str, **folders: tuple[Path, str]) -> argparse.Namespace:
    """The usual arguments, and any further `folders`, each with its default and its help."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=description, formatter_class=layout)
    folder = Path("results", Path(parser.prog).stem)
    parser.add_argument("--quick", action="store_true", help="a few short runs, to try it out")
    parser.add_argument("--out", type=Path, default=folder, help=f"{folder} unless given")
    parser.add_argument("--overwrite", action="store_true", help="replace the results there")
    parser.add_argument("--threads", type=int, help="the most cores to use: all unless given")
    for name, (default, meaning) in folders.items():
        parser.add_argument(f"--{name}", type=Path, default=default, help=meaning)
    return parser.parse_args()


def run_part(given: argparse.Namespace, command: Callable, part: str, *scenario: str, **design):
    """Run one named part of a study with `sweep`, `calibrate` or `sensitivity`."""
    options = {"seed": 1, "collect_speakers_every": 0, "report": False}
    # Starting workers would take longer than a quick run does.
    options |= {"overwrite": given.overwrite, "threads": 1 if given.quick else given.threads}
    result = command(*scenario, out=given.out / part, **options | design)
    print(result, flush=True)
    return result


def read_arguments(description: str) -> tuple[bool, Callable]:
    """Whether to be quick, and a function that runs one named part of the study as a sweep."""
    given = parse(description)
    return given.quick, partial(run_part, given, lexevo.sweep)
