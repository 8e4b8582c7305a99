"""The arguments that every scenario script takes."""

import argparse
from pathlib import Path


def read_arguments(description: str) -> tuple[bool, dict]:
    """Whether to be quick, and the options to pass on to `lexevo.run` or `lexevo.sweep`."""
    parser = argparse.ArgumentParser(description=description)
    folder = Path("results", Path(parser.prog).stem)
    parser.add_argument("--quick", action="store_true", help="a few short runs, to try it out")
    parser.add_argument("--out", type=Path, help=f"the results folder: {folder} unless given")
    parser.add_argument("--overwrite", action="store_true", help="replace the results there")
    given = parser.parse_args()
    options = {"out": given.out or folder, "overwrite": given.overwrite}
    options |= {"seed": 1, "collect_speakers_every": 0}
    # Starting workers and drawing a report would take longer than a quick run does.
    return given.quick, options | ({"threads": 1, "report": False} if given.quick else {})
