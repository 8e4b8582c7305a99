"""Praat's OTGrammar and PairDistribution text files, long or short."""

import re
from collections import Counter
from typing import Any

import numpy as np

from lexevo.errors import InputError
from lexevo.files.paths import FilePath, file_of, tell
from lexevo.files.reading import is_number, read_text
from lexevo.maxent.fitting.tableaux import Tableaux
from lexevo.maxent.grammar import check_size

MARK, _BINARY_MARK = "ooTextFile", b"ooBinaryFile"
_TOKEN = re.compile(r'"((?:[^"]|"")*)"|!.*|(\S+)')


def praat_text(path: FilePath) -> str:
    """The text of a file that Praat may have saved."""
    try:
        return read_text(path)
    except InputError:
        if file_of(path).is_file() and file_of(path).read_bytes().startswith(_BINARY_MARK):
            raise InputError(f"{path} is binary. In Praat, choose Save as text file.") from None
        raise


class _Values:
    """As Praat does, read the quoted texts and the numbers that stand alone, and skip the rest."""

    def __init__(self, path: FilePath, kind: str) -> None:
        self._path = path
        self._left = iter(
            float(found[2].replace(",", ".")) if found[2] else found[1].replace('""', '"')
            for found in _TOKEN.finditer(praat_text(path))
            if found[1] is not None or is_number(found[2] or "")
        )
        name, _, version = (self.take(str, 2)[1]).partition(" ")
        if name != kind:
            raise InputError(f"{path} holds Praat's {name}, where its {kind} is needed.")
        self.version = version

    def take(self, kind: type, count: int = 1) -> list[Any]:
        values = [next(self._left, None) for _ in range(count)]
        if not all(isinstance(value, kind) for value in values):
            raise self._error()
        return values

    def count(self) -> int:
        (number,) = self.take(float)
        if not 0 <= number <= 1e7 or number % 1:
            raise self._error()
        return int(number)

    def finish(self) -> None:
        if next(self._left, None) is not None:
            raise self._error()

    def _error(self) -> InputError:
        return InputError(
            f"{self._path}: the counts in this Praat file do not match what it lists."
        )


def read_praat(path: FilePath, pairs: FilePath | None) -> Tableaux:
    """The tableaux of an OTGrammar, with the frequencies of a PairDistribution."""
    values = _Values(path, "OTGrammar")
    newest = values.version not in ("", "1")  # It adds a leak, and each constraint's plasticity.
    values.take(float, newest)
    names = []
    for _ in range(values.count()):
        names.append(" ".join(values.take(str)[0].splitlines()))  # Praat draws some on two lines.
        values.take(float, 2 + newest)
    check_size(len(names))
    if len(set(names)) < len(names):
        raise InputError(f"{path}: two constraints have the same name.")
    fixed = values.take(float, 2 * values.count())
    inputs: list[str] = []
    starts, rows, violations = [], [], []  # type: ignore[var-annotated]
    for _ in range(values.count()):
        inputs += values.take(str)
        starts.append(len(rows))
        for _ in range(values.count() or 1):
            rows.append((inputs[-1], *values.take(str)))
            violations.append(values.take(float, len(names)))
    values.finish()
    if not rows or len(set(rows)) < len(rows):
        raise InputError(f"{path} must list candidates, and each only once for its input.")
    frequencies = _read_pairs(pairs or _beside(path), set(rows))
    return Tableaux(
        tuple(candidate for _, candidate in rows),
        tuple(names),
        np.array(violations),
        np.ones(len(rows)),
        tuple(starts),
        inputs=inputs,
        frequencies=np.array([frequencies[row] for row in rows], float),
        aliases={name: name for name in names},
        notes=(
            "The file's ranking values" + " and fixed rankings" * bool(fixed) + " are not used.",
        ),
    )


def _beside(path: FilePath) -> FilePath:
    """OTSoft saves the two as NAME.OTGrammar.txt and NAME.PairDistribution.txt."""
    file = file_of(path)
    stem, kind, ending = file.name.rpartition(".OTGrammar")
    pairs = file.with_name(
        f"{stem}.PairDistribution{ending}" if kind else f"{file.stem}.PairDistribution"
    )
    if not pairs.is_file():
        raise InputError(
            f"An OTGrammar holds no frequencies. Name its PairDistribution with --pairs, "
            f"or save that as {pairs}."
        )
    tell(path, f"frequencies are from {pairs.name}.")
    return pairs


def _read_pairs(path: FilePath, known: set[tuple[str, ...]]) -> Counter[tuple[str, ...]]:
    values = _Values(path, "PairDistribution")
    frequencies: Counter[tuple[str, ...]] = Counter()
    for _ in range(values.count()):
        pair, (frequency,) = tuple(values.take(str, 2)), values.take(float)
        if not 0 <= frequency <= 1e15 or (frequency and pair not in known):
            raise InputError(
                f"{path}: {pair[0]!r} → {pair[1]!r} must be a candidate of the OTGrammar, "
                "with a weight from 0 to 1e15."
            )
        frequencies[pair] += frequency
    values.finish()
    return frequencies
