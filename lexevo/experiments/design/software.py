"""Which lexevo, and which libraries, make the runs."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from platform import python_version

from lexevo.community.serialization import digest
from lexevo.experiments.design.users_code import text_hash

PACKAGE = Path(__file__).parents[2]
# These can change a run's numbers. The others only store them.
SIMULATING = ("lexevo", "mesa", "numpy", "numba", "networkx", "scipy")


def _source_hash() -> str:
    files = [*PACKAGE.rglob("[!.]*.py"), *PACKAGE.rglob("data/[!.]*[!~]")]
    named = {file.relative_to(PACKAGE).as_posix(): file for file in files if file.is_file()}
    showing = ("viz/", "cli/")
    return digest({name: text_hash(f) for name, f in named.items() if not name.startswith(showing)})


# Taken on import, since a later edit does not change the code that is running.
LEXEVO_SOURCE = _source_hash()


@cache
def versions() -> dict[str, str]:
    packages = (*SIMULATING, "pandas", "pyarrow")
    return {"python": python_version(), **{name: version(name) for name in packages}}
