"""`discover`: test every constraint of the stems' grammar at a boundary."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

import numpy as np
from threadpoolctl import threadpool_limits

from lexevo.errors import InputError
from lexevo.files.paths import file_of
from lexevo.files.reading import FilePath
from lexevo.files.writing import full_path
from lexevo.maxent.fitting.fit import Fit
from lexevo.phonology.alphabets import Alphabet
from lexevo.phonology.cuts import CutCounts, count_at_cuts, find_cuts
from lexevo.phonology.notation import Constraint, Inventory
from lexevo.phonology.numbering import Indices
from lexevo.phonology.wordlists import ENGLISH, CompoundList, ReadingOptions, Table, WordList
from lexevo.phonotactics.describing import segments_of
from lexevo.phonotactics.grammar import WordGrammar, read_grammar
from lexevo.phonotactics.induction.inducing import induce
from lexevo.phonotactics.leaks.boundaries import input_origin, unit_of
from lexevo.phonotactics.leaks.chance import MAX_DRAWS, check_draws, compare_with_null
from lexevo.phonotactics.leaks.comparisons import LEVEL, Ratio, adjusted_together, lower_tail
from lexevo.phonotactics.leaks.discovery import BOUNDARY_ONLY, ConstraintTest, Discovery
from lexevo.phonotactics.leaks.inputs import read_lists, sample_of
from lexevo.phonotactics.leaks.joint import draw_together
from lexevo.phonotactics.leaks.samples import Floats, Sample
from lexevo.phonotactics.leaks.slope import fit_slope, penalties
from lexevo.phonotactics.leaks.straddling import (
    boundary_counts,
    inventory_of,
    short_name,
    why_untestable,
    with_long_consonants_doubled,
)
from lexevo.seeds import resolve_seed

LEAST_COMPOUNDS, LEAST_MONOMORPHEMES, LEAST_DRAWS = 20, 50, 99
_EXAMPLES = 3

GivenGrammar = WordGrammar | Fit | FilePath | Mapping[str | Constraint, float]


# The products of matrices here are small, and their idle threads would slow the shuffles.
@threadpool_limits.wrap(limits=1)
def discover(
    compounds: CompoundList | Table,
    monomorphemes: WordList | Table | None = None,
    *,
    grammar: GivenGrammar | None = None,
    tiers: Any = None,
    max_constraints: int | None = None,
    by: str | None = None,
    boundary: str | None = None,
    members: str | Sequence[str] | None = None,
    keep_long: bool = False,
    draws: int = 10_000,
    seed: int | None = None,
    progress: Callable[[Constraint, float], None] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Discovery:
    """Find which restrictions on morphemes also thin out compounds, and fit the leak slope.

    Args:
        compounds: `"english"`, or anything that `read_compounds` takes.
        monomorphemes: Words of one morpheme. `"english"` brings its own.
        grammar: The stems' grammar, if it is not to be induced: a file, a mapping from constraints
            to weights, or what `induce`, `learn` or `read_grammar` gave.
        tiers: As in `induce`, or the projections file of a `grammar` file.
        max_constraints: As in `induce`.
        by: A column whose groups are strata. Members are recombined only within them.
        boundary: `"affix"` or `"word"` for those boundaries, as in `read_boundaries`.
        members: The columns that hold the members, as in `read_compounds`.
        keep_long: Keep a long consonant as one segment. Otherwise `tː` is `t t`, as `t+t` is.
        draws: How many shuffles.
        seed: Decides the shuffles. One is drawn and reported if none is given.
        progress: Called with each constraint that is induced, and its gain.
        reading: `features`, `orthography` and the other options of `read_words`.

    >>> result = discover("english", grammar={"*[-syl][=1]": 5.0}, draws=1000, seed=1)
    >>> result.slope > 0, [str(test.constraint) for test in result.leaks]
    (True, ['*[-syl][=1]'])
    """
    check_draws(draws)
    seed = resolve_seed(seed)
    if "weights" in reading:
        raise InputError(
            "discover counts each word once. To weight by token frequency, give its constraints "
            "to montecarlo, with weights."
        )
    if draws < LEAST_DRAWS:
        raise InputError(
            f"{draws} shuffles are too few to show anything. The least is {LEAST_DRAWS}."
        )
    pairs, stems = read_lists(
        compounds, monomorphemes, members=members, boundary=boundary, by=by, **reading
    )
    unit = unit_of(pairs)
    stems = _checked(pairs, stems, unit, inducing=grammar is None)
    sample, _ = sample_of(pairs, by)
    notes = pairs.notes(by)
    if not keep_long:
        (pairs, stems), long = with_long_consonants_doubled(pairs, stems)
        notes += [f"Read as two consonants each: {' '.join(long)}. See --keep-long."] * bool(long)
    if induced := grammar is None:
        grammar = induce(
            stems, tiers=tiers or "auto", max_constraints=max_constraints, progress=progress
        )
        notes += [f"Induction: {note}" for note in grammar.notes if note not in notes]
        if column := stems.frequency_column:
            notes.append(f"Induction weighted the monomorphemes by {column!r}. The tests do not.")
        if grammar.stopped == "interrupted":
            raise KeyboardInterrupt
    else:
        if max_constraints or (tiers and isinstance(grammar, WordGrammar | Fit)):
            raise InputError("The grammar is given, so max_constraints and tiers cannot apply.")
        notes += [f"Monomorphemes: {note}" for note in stems.notes() if note not in notes]
    grammar = _word_grammar(grammar, pairs, tiers)

    inventory = inventory_of(pairs, stems)
    constraints, weights = grammar.constraints, grammar.to_frame()["weight"].to_numpy()
    counts = boundary_counts(pairs, constraints)
    reasons = [
        why_untestable(*each, inventory, sample) for each in zip(constraints, counts, strict=True)
    ]
    tested = [number for number, why in enumerate(reasons) if not why]
    untested = {str(c): why for c, why in zip(constraints, reasons, strict=True) if why}
    if draws * len(tested) > MAX_DRAWS:
        raise InputError(f"{draws:,} draws of {len(tested)} constraints are over {MAX_DRAWS:,}.")
    counts, weights = [counts[number] for number in tested], weights[tested]
    if not tested or (fit := fit_slope(penalties(counts, weights), sample)) is None:
        raise InputError(
            f"Nothing can be tested: recombining the {unit} of {pairs.source} cannot change their "
            f"penalty under any of the grammar's {len(constraints)} constraints. The lists may be "
            "too small or too uniform, or no weighted constraint spans two segments."
        )
    null = draw_together(counts, sample, draws, np.random.default_rng(seed))
    chosen = {number: constraints[number] for number in tested}
    tests = _tests(pairs, stems, sample, inventory, chosen, weights, counts, null)
    notes += _list_notes(pairs, stems, unit)
    if undecided := sum(map(_too_few_within, tests)):
        notes.insert(
            0,
            f"The monomorphemes are too few to show a restriction for {undecided} of the "
            f"constraints marked '{BOUNDARY_ONLY}'. These may be leaks.",
        )
    if _least_p(_signs(weights) * null) > LEVEL:
        notes.insert(0, "The list is too small to show a deficit for any single constraint.")
    return Discovery(
        source=pairs.source,
        unit=unit,
        n=len(pairs),
        monomorphemes=stems.source,
        n_monomorphemes=len(stems),
        grammar=grammar,
        induced=induced,
        by=by,
        draws=draws,
        seed=seed,
        fit=fit,
        p=lower_tail(weights @ [each.observed for each in counts], null @ weights),
        constraints=tests,
        untested=untested,
        left_out=input_origin(pairs).left_out
        | {f"{why} (monomorphemes)": count for why, count in stems.origin.left_out.items()},
        notes=notes,
        language_keys=_language_keys(
            compounds, monomorphemes, members, keep_long, reading, pairs.alphabet
        )
        if unit == "compounds"
        else None,
    )


def _language_keys(
    compounds: Any,
    monomorphemes: Any,
    members: Any,
    keep_long: bool,
    reading: Mapping[str, Any],
    alphabet: Alphabet,
) -> dict[str, Any] | None:
    """Files come as full paths. A list or an alphabet that is a Python object has no such key."""
    given = {
        "compounds": compounds,
        "monomorphemes": ENGLISH if monomorphemes is None else monomorphemes,
    }
    keys: dict[str, Any] = {}
    for key, value in (given | dict(reading)).items():
        if key == "define" and value:
            keys[key] = dict(alphabet.meanings)
        elif isinstance(value, str | PathLike):
            keys[key] = (
                full_path(value) if file_of(value).is_file() and value != ENGLISH else str(value)
            )
        elif isinstance(value, bool):
            keys |= {key: True} if value else {}
        elif key != "define" and value is not None:
            return None
    keys |= {"members": members if isinstance(members, str) else list(members)} if members else {}
    return keys | ({"keep_long": True} if keep_long else {})


def _checked(pairs: CompoundList, stems: WordList | None, unit: str, *, inducing: bool) -> WordList:
    if stems is None:
        raise InputError(
            "A leak is a restriction on morphemes that shows at the boundary too, so discover "
            "needs a list of monomorphemes. Give one with --monomorphemes."
        )
    if len(pairs) < LEAST_COMPOUNDS:
        raise InputError(
            f"{pairs.source} is too small to show anything. It has {len(pairs)} {unit}, and "
            f"discover needs at least {LEAST_COMPOUNDS}. A leak of the usual size takes thousands."
        )
    if inducing and len(stems) < LEAST_MONOMORPHEMES:
        raise InputError(
            f"{stems.source} is too small to induce a grammar from. It has {len(stems)} "
            f"monomorphemes, and needs at least {LEAST_MONOMORPHEMES}. Or give one with --grammar."
        )
    if pairs.alphabet.name != stems.alphabet.name:
        raise InputError(
            f"The {unit} are in {pairs.alphabet.name}, and the monomorphemes in "
            f"{stems.alphabet.name}. Transcribe both alike, or name the alphabet with --features."
        )
    return stems


def _word_grammar(grammar: Any, pairs: CompoundList, tiers: Any) -> WordGrammar:
    found = grammar.grammar if isinstance(grammar, Fit) else grammar
    if isinstance(grammar, Fit) and not isinstance(found, WordGrammar):
        raise InputError("The grammar must be one of words, and this was fitted to tableaux.")
    if not isinstance(found, WordGrammar):
        return read_grammar(found, features=pairs.alphabet, tiers=tiers)  # type: ignore[arg-type]
    if (own := found.inventory.alphabet.name) != pairs.alphabet.name:
        raise InputError(
            f"The grammar has the features of {own}, and the lists those of {pairs.alphabet.name}. "
            "Give the grammar's as features."
        )
    return found


def _tests(
    pairs: CompoundList,
    stems: WordList,
    sample: Sample,
    inventory: Inventory,
    by_row: Mapping[int, Constraint],
    weights: Floats,
    counts: list[CutCounts],
    null: Floats,
) -> list[ConstraintTest]:
    constraints, rows = list(by_row.values()), list(by_row)
    observed, signs = np.array([each.observed for each in counts]), _signs(weights)
    adjusted, contrary = (adjusted_together(s * observed, s * null) for s in (signs, -signs))
    words = {
        tier: Sample.of(find_cuts(stems, tier, 1).rows) for tier in {c.tier for c in constraints}
    }
    shown = replace(inventory, symbols=tuple(s for s in inventory.symbols if s != "+"))
    shown, tests = shown.as_seen_by(constraints), []
    for k, inside in enumerate(count_at_cuts(stems, constraints)):
        owners = words[constraints[k].tier]
        count, expected, dispersion = owners.totals(inside)
        interval = {"dispersion": dispersion, "critical_value": owners.critical_value}
        tests.append(
            ConstraintTest(
                constraint=constraints[k],
                name=short_name(constraints[k], rows[k]),
                weight=float(weights[k]),
                segments=segments_of(constraints[k], shown),
                boundary=compare_with_null(counts[k], sample, null[:, k].astype(np.int64)),
                within=Ratio(len(owners), round(count), expected, **interval),
                p_adjusted=float(adjusted[k]),
                p_contrary=float(contrary[k]),
                examples=_examples(pairs.words, np.flatnonzero(counts[k].counts)),
                examples_within=_examples(stems.words, np.unique(owners.first[inside.counts > 0])),
            )
        )
    deficits = signs * (observed - null.mean(axis=0)) / np.maximum(null.std(axis=0), 1e-9)
    return [tests[k] for k in np.lexsort((deficits, adjusted))]


def _signs(weights: Floats) -> Floats:
    """1 where the grammar predicts a deficit, and −1 where it predicts an excess."""
    return np.where(weights < 0, -1.0, 1.0)


def _too_few_within(test: ConstraintTest) -> bool:
    """Whether this constraint would be no leak even if no morpheme violated it."""
    if test.verdict != BOUNDARY_ONLY or test.weight < 0:
        return False
    high = replace(test.within, observed=0, dispersion=1.0).ratio_high
    return high is None or high >= 1


def _examples(words: Sequence[str], rows: Indices) -> list[str]:
    """A few of these words, spread evenly over the list."""
    parts = np.array_split(rows, _EXAMPLES)
    return list(dict.fromkeys(words[part[len(part) // 2]] for part in parts if len(part)))


def _least_p(null: Floats) -> float:
    """The least adjusted p that the list could give: that of the most extreme shuffle."""
    return float(adjusted_together(null.min(axis=0), null).min())


def _list_notes(pairs: CompoundList, stems: WordList, unit: str) -> list[str]:
    notes = []
    known = {each.symbol for each in stems.inventory}
    if new := [each.symbol for each in pairs.inventory if each.symbol not in known]:
        notes.append(f"In no monomorpheme, and so judged by their features: {' '.join(new)}")
    rows = list(zip(pairs.words, pairs.first.tolist(), pairs.second.tolist(), strict=True))
    if repeats := len(pairs) - len(set(rows)):
        notes.append(
            f"Rows that repeat an earlier one: {repeats:,}. Each counts. The intervals allow for "
            "that, but the p-values take every row as a word of its own."
        )
    joined = {word: pairs.forms[first] + pairs.forms[second] for word, first, second in rows}
    if both := [word for word, form in stems if joined.get(word) == form]:
        notes.append(
            f"Among both the monomorphemes and the {unit}, so that the grammar has seen their "
            f"boundary: {len(both):,} words, such as {', '.join(both[:_EXAMPLES])}."
        )
    return notes
