"""Before runs are kept, repeat some of them and compare. Nothing else shows what code does."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexevo.community.measures import MEASURES
from lexevo.experiments.design.runs import Run
from lexevo.experiments.execution.simulation import Outcome, Simulator
from lexevo.experiments.storage import tables

Execute = Callable[[Simulator, Sequence[Run]], Generator[Outcome, None, None]]
Tables = dict[str, pa.Table]
_NOT_REPEATABLE = (
    "your code is not repeatable, since run {} gave other numbers each time that it was replayed, "
    "so nothing can show that the code is unchanged. Draw random numbers from self.rng or "
    "self.random, not from numpy.random or random, and keep no state in global variables"
)


def one_for_each_code(runs: Sequence[Run]) -> list[Run]:
    """The cheapest run of each distinct set of users' classes and functions."""
    dearest_first = sorted(runs, key=lambda run: (-run.work, -run.number))
    return list({run.point.fingerprint: run for run in dearest_first}.values())


def replay_difference(
    runs: Sequence[Run],
    stored: Callable[[list[int]], Tables],
    simulator: Simulator,
    execute: Execute,
) -> str | None:
    """Why these runs, done afresh, do not give the tables that are `stored` for them."""
    simulator = replace(simulator, checkpoints=None, checkpoint_every=None)
    by_number = {run.number: run for run in runs}
    with closing(execute(simulator, runs)) as outcomes:
        for outcome in outcomes:
            for failure in outcome.failures:
                return f"run {failure.run} now fails ({failure.error})"
            old = stored(outcome.finished)
            for number in outcome.finished:
                if not (changed := _differing(old, outcome, number)):
                    continue
                (again,) = execute(simulator, [by_number[number]])
                again.whole &= outcome.whole
                unstable = _differing(outcome.tables, again, number)
                if any(column in MEASURES for _, column in unstable):
                    return _NOT_REPEATABLE.format(number)
                # A reporter that reads the clock differs each time, and harms no other column.
                for name, column in (place for place in changed if place not in unstable):
                    return (
                        f"run {number} now gives another {column} in its {name} table, so the "
                        "code of a class or function, or something that it reads, has changed"
                    )
    return None


def _differing(old: Tables, new: Outcome, run: int) -> list[tuple[str, str]]:
    """The tables and columns in which a run differs, as far as both sides went."""
    found = []
    for name in (name for name in old if name in new.tables):
        pair = [table.filter(pc.field("run") == run) for table in (old[name], new.tables[name])]
        # A larger sweep measures its speakers less often.
        if name == "speakers" or (not new.whole and name in ("model", "groups")):
            shared = np.intersect1d(*(table["generation"] for table in pair))
            pair = [table.filter(np.isin(table["generation"], shared)) for table in pair]
        elif not new.whole:
            continue
        schema = tables.common_schema(table.schema for table in pair)
        before, after = (tables.conformed(table, schema) for table in pair)
        found += [(name, key) for key in schema.names if not _same(before[key], after[key])]
    return found


def _same(before: pa.ChunkedArray, after: pa.ChunkedArray) -> bool:
    if len(before) == len(after) and pa.types.is_floating(before.type):
        # Another processor may round the last digits differently.
        return np.allclose(before, after, rtol=1e-9, atol=1e-12, equal_nan=True)
    return before.equals(after) or str(before.to_pylist()) == str(after.to_pylist())
