"""Refuse a sweep that cannot work, before any of it is done."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from lexevo.community.measures import MEASURES
from lexevo.community.memory_use import require_room
from lexevo.community.serialization import functions_in
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.design.points import CLASSES, REPORTERS, Point, described
from lexevo.experiments.design.runs import Run
from lexevo.experiments.execution.simulation import Simulator
from lexevo.experiments.execution.workers import collecting
from lexevo.experiments.storage.networks import DRAWN
from lexevo.languages.loading import load_language
from lexevo.memory import require_memory

MAX_RUNS = 1_000_000
_BYTES_A_ROW_IN_MEMORY = 400


def whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}.")
    return int(value)


def count_runs(points: Sequence[Point], replicates: int) -> int:
    if (count := len(points) * replicates) > MAX_RUNS:
        raise InputError(f"{count:,} runs are over the limit of {MAX_RUNS:,} in one sweep.")
    return count


def check_names(point: Point) -> None:
    """Each varied setting, label and reporter needs a column of its own."""
    taken = {"run", "replicate", "generation", "node", "group", "seed", *MEASURES}
    reporters = {name for key in REPORTERS for name in point.code.get(key, ())}
    for name in (taken | reporters).intersection(point.values) | {"run"} & reporters:
        raise InputError(f"Two columns would be called {name!r}. Choose another name.")


def tables_expected(points: Sequence[Point]) -> set[str]:
    names = {"model", "runs"}
    for settings in (point.settings for point in points):
        names |= {"groups", "distances"} if settings.groups or settings.group_by else set()
        names |= {"speakers"} if settings.collect_speakers_every != 0 else set()
        names |= {"words", "spread"} if settings.word_histories else set()
        aged = settings.aptness or settings.obsolescence_in_force or "word_age" in settings.measures
        names |= {"word_ages"} if aged or settings.word_histories else set()
        names |= {DRAWN} if callable(settings.network) else set()
    return names


def check_varied_settings(points: Sequence[Point]) -> None:
    """Noise would pass for the effect of a setting that has none. Users' code may read any."""
    if any(point.code.keys() & CLASSES.keys() or _has_own_events(point) for point in points):
        return
    for varied in points[0].values:
        parts = str(varied).split(".")
        key = ".".join(parts[: 3 if parts[0] == "groups" else 1])
        if len({str(point.values[varied]) for point in points}) > 1 and all(
            key in point.settings.unused([key]) for point in points
        ):
            raise InputError(
                f"{varied} is varied, but has no effect at any point of the sweep, so its runs "
                f"would differ only by chance. It needs {points[0].settings.unused([key])[key]}."
            )


def _has_own_events(point: Point) -> bool:
    return bool(functions_in(point.given.get("events")))


def check_room_for_runs(points: Sequence[Point], threads: int) -> None:
    for settings in (point.settings for point in points):
        require_room(settings, load_language(settings.language), threads)


def check_room_for_tables(points: Sequence[Point], replicates: int) -> None:
    rows = sum(p.settings.generations // p.settings.collect_every + 2 * p.size for p in points)
    job = "Keeping these results in memory, for want of a folder in `out`,"
    require_memory(rows * replicates * _BYTES_A_ROW_IN_MEMORY, job)


def try_points(points: Sequence[Point], simulator: Simulator) -> None:
    """Some settings prove impossible only in a community, so build one for each point.

    Unless it comes from a checkpoint, nobody in it learns, and it has the built-in speakers.
    """
    with collecting() as collect:
        for point in points:
            # A subclass or a user's event may supply what the settings alone lack.
            if "model_class" in point.code or _has_own_events(point):
                continue
            try:
                simulator.build(Run(0, point if simulator.start else _plain(point), 0, 0, 0))
            except InputError as error:
                where = f"At {described(point.values)}: " if point.values else ""
                raise InputError(f"{where}{error}") from None
            collect()


def _plain(point: Point) -> Point:
    def plain(choice: Any) -> Any:
        if isinstance(choice, Mapping):
            return {key: plain(kind) for key, kind in choice.items()}
        wrong = (
            not issubclass(choice, Speaker) if isinstance(choice, type) else not callable(choice)
        )
        return choice if wrong else Speaker

    given = point.given | {"weights": point.given.get("weights") or {}, "collect_speakers_every": 0}
    given["measures"] = [measure for measure in point.settings.measures if not callable(measure)]
    code: dict[str, Any] = {k: dict.fromkeys(point.code.get(k, ()), lambda _: 0) for k in REPORTERS}
    code["speaker_class"] = plain(point.code.get("speaker_class", Speaker))
    return replace(point, given=given, code=code, asked=None)
