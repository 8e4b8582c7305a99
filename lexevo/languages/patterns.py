"""Language files that name word lists and patterns, from which classes and constraints follow."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lexevo.errors import InputError, errors_from
from lexevo.languages.attested import AttestedMeasures, ratios_and_errors
from lexevo.languages.language import Language
from lexevo.languages.lists import PatternsFile, check_patterns, joined
from lexevo.languages.sites import Domain, Profile
from lexevo.languages.stems import Stems
from lexevo.maxent.grammar import ClassTable
from lexevo.maxent.sparse import NO_VIOLATION
from lexevo.phonology.patterns import parse_pattern
from lexevo.phonology.segments import Segment
from lexevo.phonology.sites import Pattern, count_reasons
from lexevo.phonology.wordlists import CompoundList, WordList
from lexevo.phonotactics.leaks.montecarlo import montecarlo
from lexevo.phonotactics.leaks.results import MonteCarloResult

ATTESTED_SEED = 1
# The paper's marks for where a constraint looks, and whether that is within or across morphemes.
_SCOPES = {"(+)": (False, True), "": (False,), "+": (True,)}


def language_of_patterns(path: Path, file: PatternsFile) -> Language:
    with errors_from(path):
        compounds, monomorphemes = file.read(path.parent)
        patterns = _patterns(file, compounds)
        stems = Stems(compounds, monomorphemes, file.sources(path.parent))
        words = PatternWords(compounds, monomorphemes, patterns, stems)
        frequencies = file.frequencies(words.compounds, words.rows)
    table = words.table()
    return Language(
        name=path.stem,
        table=table,
        counts=np.array([len(domain.attested[profile]) for domain, profile in words.classes]),
        compound=np.array([domain is words.across for domain, _ in words.classes]),
        violates=np.array([profile[0] for _, profile in words.classes]),
        blind=tuple(name for name in table.constraints if name.endswith("(+)")),
        spelling=words,
        files=(path, *file.files(path.parent).values()),
        test_compounds=words.test,
        frequencies=frequencies,
    )


def _patterns(file: PatternsFile, compounds: CompoundList) -> dict[str, Pattern]:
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
    check_patterns(patterns, file.identical)
    return patterns


class PatternWords:
    """Two word lists, seen through the sites of the first pattern. It is a language's `Spelling`.

    Compounds with no site are left out, as the paper's words each have one cluster.
    """

    def __init__(
        self,
        compounds: CompoundList,
        monomorphemes: WordList,
        patterns: dict[str, Pattern],
        stems: Stems,
    ) -> None:
        self.names, self.stems = tuple(patterns), stems
        self.patterns, self.monomorphemes = patterns, monomorphemes
        self.main, *further = every = list(patterns.values())
        for pattern in further:
            _require_same_tier(pattern, self.main, compounds.inventory + monomorphemes.inventory)

        width = max(pattern.width for pattern in every)
        cuts, reasons = self.main.boundaries(compounds, width)
        rows = [row for row, why in enumerate(reasons) if why is None]
        self.compounds = compounds.select(rows)
        self.left_out = count_reasons(reasons)
        self._sites = cuts.select(np.array(rows, np.intp))
        self.across = Domain(self._sites, every)
        self.rows = [row for rows in self.across.attested.values() for row in rows]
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
        return ("&".join(violated) or NO_VIOLATION) + "+" * (domain is self.across)

    def attested(self, word_class: int, position: int) -> str:
        row = self.across.attested[self.classes[word_class][1]][position]
        return self.compounds.words[row] or joined(self.compounds, row, row)

    def coined(self, word_class: int, bits: int) -> str:
        return joined(self.compounds, *self.across.recombination(self.classes[word_class][1], bits))

    def violations(self, pairs: CompoundList) -> np.ndarray:
        """Compounds × patterns. A compound without a site has −1 for each."""
        width = max(pattern.width for pattern in self.patterns.values())
        cuts, reasons = self.main.boundaries(pairs, width)
        counts = np.column_stack([each.count(cuts).counts for each in self.patterns.values()])
        return np.where([[why is None] for why in reasons], counts, -1)

    def measures(self) -> AttestedMeasures:
        return ratios_and_errors(self.compounds, self.main.count(self._sites), {})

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
