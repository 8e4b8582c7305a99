"""The arguments that every scenario script takes."""

import argparse
from collections.abc import Callable
from pathlib import Path

import lexevo


def read_arguments(description: str) -> tuple[bool, Callable]:
    """Whether to be quick, and a function that runs one named part of the study as a sweep."""
    parser = argparse.ArgumentParser(description=description)
    folder = Path("results", Path(parser.prog).stem)
    parser.add_argument("--quick", action="store_true", help="a few short runs, to try it out")
    parser.add_argument("--out", type=Path, default=folder, help=f"{folder} unless given")
    parser.add_argument("--overwrite", action="store_true", help="replace the results there")
    parser.add_argument("--threads", type=int, help="the most cores to use: all unless given")
    given = parser.parse_args()
    options = {"seed": 1, "collect_speakers_every": 0, "report": False}
    # Starting workers would take longer than a quick run does.
    options |= {"overwrite": given.overwrite, "threads": 1 if given.quick else given.threads}

    def sweep(part: str, *scenario: str, **design: object) -> None:
        print(repr(lexevo.sweep(*scenario, out=given.out / part, **options, **design)), flush=True)

    return given.quick, sweep
