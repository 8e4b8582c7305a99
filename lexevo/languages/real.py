"""Language files that name word lists and patterns, from which classes and constraints follow."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, StrictInt, field_validator

from lexevo.errors import InputError
from lexevo.files.paths import tell
from lexevo.languages.language import Language
from lexevo.languages.sites import Domain, Profile
from lexevo.maxent.grammar import ClassTable
from lexevo.phonology.patterns import parse_pattern
from lexevo.phonology.segments import Segment
from lexevo.phonology.sites import Pattern, count_reasons
from lexevo.phonology.spelling import is_epitran_code
from lexevo.phonology.wordlists import ENGLISH, CompoundList, WordList
from lexevo.phonotactics.leaks.montecarlo import montecarlo, read_lists
from lexevo.phonotactics.leaks.results import MonteCarloResult
from lexevo.validation import Checked

MAX_PATTERNS = 8
ATTESTED_SEED = 1
_NO_VIOLATION = "other"
# The values that name something built in, and no file.
_BUILT_IN = {
    "compounds": (ENGLISH,),
    "monomorphemes": (ENGLISH,),
    "features": ("ipa", "arpabet"),
    "orthography": (),
    "dictionary": (),
}
# The paper's marks for where a constraint looks, and whether that is within or across morphemes.
_SCOPES = {"(+)": (False, True), "": (False,), "+": (True,)}


class ListsFile(Checked):
    compounds: str
    monomorphemes: str
    patterns: dict[str, str] = Field(min_length=1, max_length=MAX_PATTERNS)
    features: str | None = None
    members: str | tuple[str, ...] | None = None
    frequency_column: str | None = Field(None, min_length=1)
    orthography: str | None = None
    dictionary: str | None = None
    define: dict[str, str] | None = None
    skip_unknown: bool = False
    identical: str | None = None
    single: bool = False
    max_distance: StrictInt | None = Field(None, ge=1)

    @field_validator("patterns", mode="before")
    @classmethod
    def _named(cls, patterns: Any) -> Any:
        if not isinstance(patterns, dict):
            raise InputError('Write [patterns], and under it lines such as stop = "geminate: p t".')
        for name in patterns:
            if name in cls.model_fields:
                raise InputError(f"Move {name} above [patterns], where it is read as a setting.")
            if name == _NO_VIOLATION or not re.fullmatch(r"(?!non-)\w[\w-]{0,39}", name):
                raise InputError(
                    f"{name!r:.80} cannot name a pattern. Use at most 40 letters, digits and "
                    f"hyphens. {_NO_VIOLATION!r} and the prefix 'non-' are taken."
                )
        return patterns

    def files(self, folder: Path) -> dict[str, Path]:
        """The files that it names, by key."""
        return {
            key: folder / Path(name).expanduser()
            for key, built_in in _BUILT_IN.items()
            if (name := getattr(self, key)) is not None
            and name.lower() not in built_in
            and not (key == "orthography" and is_epitran_code(name))
        }


def language_of_lists(path: Path, file: ListsFile) -> Language:
    files = file.files(path.parent)
    sources: dict[str, Any] = {key: getattr(file, key) for key in _BUILT_IN} | files
    try:
        compounds, monomorphemes = read_lists(
            **sources, members=file.members, define=file.define, skip_unknown=file.skip_unknown
        )
        assert monomorphemes is not None
        patterns = _patterns(file, compounds)
        words = RealWords(compounds, monomorphemes, patterns)
        frequencies = words.frequencies(file.frequency_column) if file.frequency_column else None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for each, used in ((compounds, file.frequency_column), (monomorphemes, None)):
        for note in each.notes(used) if each.source != ENGLISH else ():
            tell(each.source, note)
    table = words.table()
    return Language(
        name=path.stem,
        table=table,
        counts=np.array([len(domain.attested[profile]) for domain, profile in words.classes]),
        compound=np.array([domain is words.across for domain, _ in words.classes]),
        violates=np.array([profile[0] for _, profile in words.classes]),
        blind=tuple(name for name in table.constraints if name.endswith("(+)")),
        spelling=words,
        files=(path, *files.values()),
        test_compounds=words.test,
        frequencies=frequencies,
    )


def _patterns(file: ListsFile, compounds: CompoundList) -> dict[str, Pattern]:
    """The filters are the first pattern's. A site violates once, however many matches it has."""
    patterns: dict[str, Pattern] = {}
    for name, text in file.patterns.items():
        pattern = parse_pattern(
            text,
            features=compounds.alphabet,
            identical=file.identical,
            single=file.single and not patterns,
            max_distance=None if patterns else file.max_distance,
        )
        patterns[name] = replace(pattern, once=True)
    if file.identical and not any(each.has_identity for each in patterns.values()):
        raise InputError("identical applies only to a geminate, or to a constraint with [=1].")
    return patterns


class RealWords:
    """Two word lists, seen through the sites of the first pattern. It is a language's `Spelling`.

    Compounds with no site are left out, as the paper's words each have one cluster.
    """

    def __init__(
        self, compounds: CompoundList, monomorphemes: WordList, patterns: dict[str, Pattern]
    ) -> None:
        self.patterns, self.monomorphemes = patterns, monomorphemes
        self.main, *further = every = list(patterns.values())
        for pattern in further:
            _require_same_tier(pattern, self.main, compounds.inventory + monomorphemes.inventory)

        width = max(pattern.width for pattern in every)
        cuts, reasons = self.main.boundaries(compounds, width)
        rows = [row for row, why in enumerate(reasons) if why is None]
        self.compounds = compounds.select(rows)
        self.left_out = count_reasons(reasons)
        self.across = Domain(cuts.select(np.array(rows, np.intp)), every)
        self.within = Domain(self.main.cuts_within(monomorphemes, width), every)
        self.classes = [
            (domain, profile)
            for domain in (self.within, self.across)
            for profile in domain.profiles
        ]
        self._require_contrasts()

    def _require_contrasts(self) -> None:
        if not self.across.size:
            reasons = "".join(f" In {n:,}, {why}." for why, n in self.left_out.items())
            raise InputError(
                f"no compound in {self.compounds.source} has a site of {self.main}.{reasons}"
            )
        if not self.within.size:
            raise InputError(f"no word in {self.monomorphemes.source} has a site of {self.main}.")
        for number, (name, pattern) in enumerate(self.patterns.items()):
            # The first pattern is measured in compounds, so it has to vary there.
            profiles = self.across.profiles + (self.within.profiles if number else [])
            outcomes = {profile[number] for profile in profiles}
            if len(outcomes) < 2:
                raise InputError(
                    f"{'every' if True in outcomes else 'no'} {'site' if number else 'compound'} "
                    f"violates {name} = {pattern.name!r}, however the words are recombined."
                )

    def table(self) -> ClassTable:
        """The six constraints of the paper's Table 3 for each pattern, and the masses by chance."""
        columns = {
            f"*{prefix}{name}{mark}": [
                profile[number] == violating and (domain is self.across) in scope
                for domain, profile in self.classes
            ]
            for mark, scope in _SCOPES.items()
            for number, name in enumerate(self.patterns)
            for prefix, violating in (("", True), ("non-", False))
        }
        expected = np.array([domain.expected(profile) for domain, profile in self.classes])
        return ClassTable(
            tuple(self._class_name(*each) for each in self.classes),
            tuple(columns),
            np.column_stack(list(columns.values())).astype(float),
            expected / expected.sum(),
        )

    def _class_name(self, domain: Domain, profile: Profile) -> str:
        violated = [name for name, violates in zip(self.patterns, profile, strict=True) if violates]
        return ("&".join(violated) or _NO_VIOLATION) + "+" * (domain is self.across)

    def frequencies(self, column: str) -> np.ndarray:
        """The numbers in a column of the compound list, class after class."""
        compounds, table, found = self.compounds, self.compounds.origin.table, []
        for word, cell in enumerate(compounds.column(column)):
            if not cell:
                raise compounds.error(word, f"{column} is blank. Give each compound a frequency.")
            found.append(table.sheet.number(table.positions[compounds.rows[word]], cell))
            if not 0 <= found[-1] < np.inf:
                raise compounds.error(word, f"a frequency is 0 or more, and not {cell!r:.80}.")
        if not any(found):
            raise InputError(f"every compound has a frequency of 0 in the column {column!r}.")
        return np.array([found[row] for rows in self.across.attested.values() for row in rows])

    def attested(self, word_class: int, position: int) -> str:
        row = self.across.attested[self.classes[word_class][1]][position]
        return self.compounds.words[row] or self._joined(row, row)

    def coined(self, word_class: int, bits: int) -> str:
        return self._joined(*self.across.recombination(self.classes[word_class][1], bits))

    def _joined(self, left: int, right: int) -> str:
        stems = self.compounds.first_spellings[left], self.compounds.second_spellings[right]
        # A list without spellings shows its transcriptions, which have spaces of their own.
        return (" + " if " " in "".join(stems) else " ").join(stems)

    def test(self) -> MonteCarloResult:
        result = montecarlo(
            self.compounds, self.main, monomorphemes=self.monomorphemes, seed=ATTESTED_SEED
        )
        return replace(result, left_out=result.left_out | self.left_out)


def _require_same_tier(pattern: Pattern, main: Pattern, inventory: Sequence[Segment]) -> None:
    """Refuse a pattern that would mean something else on the first pattern's sites."""

    def disputed(segment: Segment) -> bool:
        if main.tier:
            return pattern.on_tier(segment) != main.on_tier(segment)
        named = pattern.on_tier(segment) and any(pattern.members([segment]))
        # A longer pattern may name any segment beside the two that make the site.
        return named and pattern.width == 1 and not main.on_tier(segment)

    if bool(pattern.tier) != bool(main.tier):
        difference = "only one of them needs its segments to touch"
    elif symbols := dict.fromkeys(each.symbol for each in inventory if disputed(each)):
        difference = f"they differ on {' '.join(list(symbols)[:20])}"
    else:
        return
    raise InputError(
        f"the patterns {main.name!r} and {pattern.name!r} must share one tier, but {difference}."
    )
