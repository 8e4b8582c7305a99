"""The ranges of free settings, and their place on a scale from 0 to 1."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from lexevo.community.settings import Settings
from lexevo.errors import InputError
from lexevo.experiments.design.keys import assign, look_up, nested
from lexevo.experiments.design.scenarios import Scenario
from lexevo.validation import validate

MAX_FREE = 50
_RANGE = re.compile(r"([^:]*[^:.])\.\.([^:.][^:]*)(:.*)?")
_FORM = "LOW..HIGH, with :log after it for a log scale, and :int or :even for such numbers"
# An end may itself be ruled out, as 0 is for sigma, so the check is made just inside it.
_JUST_INSIDE = 1e-9


@dataclass(frozen=True)
class Range:
    """The values of a setting, which are equally likely, or whose logarithms are."""

    key: str
    low: float
    high: float
    log: bool = False
    step: int = 0  # Between whole numbers, or 0 for a continuous range.

    @property
    def integer(self) -> bool:
        return self.step > 0

    def _ends(self) -> np.ndarray:
        # Each whole number gets all that rounds to it, so the two ends get their full share.
        ends = np.array([self.low, self.high]) + np.array([-0.5, 0.5]) * self.step
        return np.log(ends) if self.log else ends

    def unrounded_at(self, position: Any) -> np.ndarray:
        first, last = self._ends()
        values = first + np.asarray(position) * (last - first)
        return np.exp(values) if self.log else values

    def value_at(self, position: Any) -> np.ndarray:
        """The values at positions from 0 to 1."""
        values = np.clip(self.unrounded_at(position), self.low, self.high)
        return (values / self.step).round().astype(np.int64) * self.step if self.integer else values

    def position_of(self, value: Any) -> np.ndarray:
        first, last = self._ends()
        return ((np.log(value) if self.log else np.asarray(value)) - first) / (last - first)

    def __str__(self) -> str:
        low, high = (repr(end).removesuffix(".0") for end in (self.low, self.high))
        return f"{low}..{high}{':log' * self.log}{('', ':int', ':even')[self.step]}"


def read_range(key: str, given: Any) -> Range:
    """From text such as `0.1..10:log`, or a tuple such as `(0.1, 10, "log")`."""
    parts = list(given) if isinstance(given, list | tuple | np.ndarray) else []
    if isinstance(given, str) and (found := _RANGE.fullmatch(given)):
        parts = [*map(_number, found.group(1, 2)), *(found[3] or "").split(":")[1:]]
    ends, marks = parts[:2], {str(mark).strip().lower() for mark in parts[2:]}
    numeric = all(isinstance(end, Real) and math.isfinite(end) for end in ends)
    if len(ends) < 2 or not numeric or marks - {"log", "int", "even"}:
        raise InputError(f"The range of {key} must be {_FORM}, not {given!r:.80}.")
    low, high = map(float, ends)
    if low >= high:
        raise InputError(f"The range of {key} must rise, but goes from {low:g} to {high:g}.")
    if "log" in marks and low <= 0:
        raise InputError(f"A log scale needs a range above 0, and that of {key} starts at {low:g}.")
    span = Range(key, low, high, "log" in marks)
    return _whole(span, 1 + ("even" in marks)) if marks - {"log"} else span


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _whole(span: Range, step: int) -> Range:
    if span.low % step or span.high % step:
        kind = "even" if step == 2 else "whole"
        raise InputError(f"{span.key} takes {kind} numbers, so its range cannot be {span}.")
    return replace(span, step=step)


def read_ranges(free: Any, scenario: Scenario) -> list[Range]:
    """The ranges, checked against the settings. Those of whole numbers are found to be so."""
    if not isinstance(free, Mapping) or not free:
        raise InputError(
            "Nothing is free. Give --free KEY=LOW..HIGH, or free={'sigma': (0.1, 2)} in Python."
        )
    if len(free) > MAX_FREE:
        raise InputError(f"{len(free)} free settings are over the limit of {MAX_FREE}.")
    ranges = [read_range(key, given) for key, given in free.items()]
    _require_nothing_replaced(list(free), scenario.given)
    # This suits both kinds of setting wherever the range may be one of whole numbers.
    usual = {
        span.key: math.ceil(middle) if not (span.low % 1 or span.high % 1) else middle
        for span in ranges
        for middle in [(span.low + span.high) / 2]
    }

    def problem(changes: Mapping[str, float]) -> InputError | None:
        try:
            _settings_with(scenario, usual | dict(changes)).stages()
        except InputError as error:
            return error
        return None

    for number, span in enumerate(ranges):
        error = problem({span.key: span.low + (span.high - span.low) / math.pi})
        if f"{span.key.split('.')[-1]} = " in str(error) and "integer" in str(error):
            ranges[number] = _whole(span, span.step or 1)
        elif span.key == "degree" and not span.step and "even" in str(error):
            ranges[number] = _whole(span, 2)
    usual = {span.key: span.value_at(0.5).item() for span in ranges}
    for span in ranges:
        for end in span.value_at([_JUST_INSIDE, 1 - _JUST_INSIDE]).tolist():
            if error := problem({span.key: end}):
                raise problem({span.key: span.low}) or problem({span.key: span.high}) or error
    return ranges


def _require_nothing_replaced(keys: list[Any], given: Mapping[str, Any]) -> None:
    for key in map(str, keys):
        if isinstance(value := given.get(key, look_up(given, key)), Mapping) and value:
            raise InputError(
                f"{key} is given by name, which one free number would replace. Free a part of it, "
                f"such as {key}.{next(iter(value))}."
            )


def _settings_with(scenario: Scenario, changes: Mapping[str, Any]) -> Settings:
    return validate(Settings, nested(assign(scenario.given, changes)))


def settings_at(ranges: Sequence[Range], positions: np.ndarray) -> list[dict[str, Any]]:
    """The settings for each row of positions."""
    columns = [span.value_at(own).tolist() for span, own in zip(ranges, positions.T, strict=True)]
    keys = [span.key for span in ranges]
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]


def snapped(ranges: Sequence[Range], positions: np.ndarray) -> np.ndarray:
    """Each position moved to that of its value, which matters for whole numbers."""
    pairs = zip(ranges, positions.T, strict=True)
    return np.column_stack([span.position_of(span.value_at(own)) for span, own in pairs])


def on_levels(ranges: Sequence[Range], shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For shares of the way from each low end to the high one: the positions of the nearest
    values, and the shares that those values have. Whole numbers seldom lie on a grid."""
    ends = np.array([span.position_of([span.low, span.high]) for span in ranges]).T
    positions = snapped(ranges, ends[0] + shares * (ends[1] - ends[0]))
    return positions, (positions - ends[0]) / (ends[1] - ends[0])


def middle_settings(ranges: Sequence[Range], scenario: Scenario) -> Settings:
    (middle,) = settings_at(ranges, np.full((1, len(ranges)), 0.5))
    return _settings_with(scenario, middle)


def shortest_run(ranges: Sequence[Range], scenario: Scenario) -> float:
    free = [span.low for span in ranges if span.key == "generations"]
    return free[0] if free else middle_settings(ranges, scenario).generations
