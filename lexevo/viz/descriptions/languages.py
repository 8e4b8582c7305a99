"""A language, its pattern and its constraints, in its own terms."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from lexevo.community.networks.network import counted
from lexevo.languages.language import Language
from lexevo.languages.phonologies.language import WholePhonology
from lexevo.phonology.notation import EVERYTHING, Constraint
from lexevo.phonology.patterns import BUILT_IN
from lexevo.phonology.sites import BAN, DISHARMONY, GEMINATE, HARMONY, Pattern
from lexevo.viz.descriptions.phrases import listed

_PAPERS = "simplified-english"
_NAMES = {_PAPERS: "simplified English", "english": "English", "english-phonotactics": "English"}
_CONSTRAINT = re.compile(r"\*(?P<non>non-)?(?P<pattern>.+?)(?P<mark>\(\+\)|\+|)")
_GEMINATE = "two identical consonants in a row"
_SCOPES = {
    "(+)": "anywhere, with or without a boundary",
    "": "within a morpheme",
    "+": "across the boundary of a compound",
}
_PAPERS_CONSTRAINTS = {
    f"*{first}{mark}p": f"{cluster} {scope}"
    for first, cluster in (("p", "a geminate"), ("t", "any other cluster"))
    for mark, scope in _SCOPES.items()
}
KINDS_OF_CONSTRAINT = (
    "A structure-blind constraint cannot see morpheme boundaries, and a structure-sensitive one "
    "can. The blind ones let a ban within morphemes leak into compounds."
)


class Terms(NamedTuple):
    """What to call the violations of a language, and what is said of compounds that have one."""

    plural: str = "violations"
    predicate: str = "violate the pattern"


def terms_of(language: Language | None) -> Terms:
    """General terms stand in for a language that is unknown, or that only lists its classes."""
    patterns = list(_rules(language).items()) if language else []
    if (language and _is_papers(language)) or (patterns and _is_geminate(patterns[0][1])):
        return Terms("geminates", "have a geminate at the boundary")
    if not patterns:
        return Terms()
    name = patterns[0][0]
    return Terms(f"violations of “{name}”", f"violate “{name}” at the boundary")


def language_name(language: Language) -> str:
    return _NAMES.get(language.name, language.name)


def describe_language(language: Language) -> str:
    """What the words are, what counts as a violation, and how common that would be by chance."""
    name, counts = language_name(language), language.counts
    compounds, others = counts[language.compound].sum(), counts[~language.compound].sum()
    chance = f"{language.chance_rate:.1%} of compounds"
    if _is_papers(language):
        return (
            "The language is the paper's simplified English. Each word has one consonant cluster, "
            "which is either a geminate (a doubled consonant, written pp) or another (written tp). "
            "Geminates never occur within a morpheme, but may arise where the two parts of a "
            f"compound meet (p+p), as in “bookcase”. By chance, {chance} would have one."
        )
    if rules := _rules(language):
        label, rule = next(iter(rules.items()))
        what = "A geminate" if _is_geminate(rule) else f"A violation of “{label}”"
        what += f" is {describe_restriction(language, label)}."
        if language.phonotactics is not None:
            return (
                f"The language is {name}, from lists of {compounds:,} real compounds. Speakers "
                f"know a whole phonology of {counted(len(rules), 'pattern')}: sequences that its "
                "morphemes avoid. They judge a new compound by all that happens at its boundary. "
                f"The violation rate counts only the first pattern. {what}"
            )
        return (
            f"The language is {name}, from lists of real words. {what} "
            f"Of the {compounds:,} compounds in which one could "
            f"arise at the boundary, {language.attested_rate:.1%} have one. If their parts were "
            f"joined at random, {language.chance_rate:.1%} would."
        )
    violating = [each.name for each in language.classes if each.compound and each.violates]
    return (
        f"The language is {name}, with {compounds:,} compounds and {others:,} other words. A "
        f"compound violates its pattern if it is of the class {listed(violating, last='or')}. By "
        f"chance, {chance} would do so."
    )


def describe_pattern(pattern: Pattern) -> str:
    """What a violation is, as a noun phrase."""
    kind, _, body = BUILT_IN.get(pattern.name, pattern.name).partition(":")
    if kind.strip().lower() != pattern.kind:
        return f"a sequence that {pattern.name} rules out"
    body, _, excepted = body.partition(" except ")
    body, _, tier = body.partition(" on ")
    classes = [
        f"{{{side.strip()}}}" if "[" not in side else side.strip() for side in body.split("/")
    ]
    text = {
        GEMINATE: _GEMINATE + f", from {classes[0]}" * (pattern.name != GEMINATE),
        HARMONY: f"two successive segments from different classes among {listed(classes)}",
        DISHARMONY: f"two successive segments that are both from {listed(classes, last='or')}",
        BAN: " followed by ".join(f"one of {each}" for each in classes),
    }[pattern.kind]
    text += f", on the tier of {tier.strip()}" * bool(tier)
    return text + f", passing over {excepted.strip()}" * bool(excepted)


def describe_restriction(language: Language, name: str) -> str:
    """What a violation of one of the language's patterns is, as a noun phrase."""
    if isinstance(rule := _rules(language)[name], Pattern):
        return describe_pattern(rule)
    assert language.phonotactics is not None
    tier = "" if rule.tier == EVERYTHING else f", on the tier {rule.tier}"
    return f"a sequence {language.phonotactics['segments'][name]}, which is {rule.notation}{tier}"


def describe_constraint(language: Language, name: str) -> str:
    """What a constraint penalises, as a noun phrase: "a geminate within a morpheme"."""
    if _is_papers(language):
        return _PAPERS_CONSTRAINTS[name]
    parts = _CONSTRAINT.fullmatch(name)
    if parts and parts["pattern"] in language.restrictions:
        what = describe_restriction(language, parts["pattern"])
        what = "a geminate" if what == _GEMINATE else f"{what},"
        return f"{'any sequence other than ' * bool(parts['non'])}{what} {_SCOPES[parts['mark']]}"
    counts = language.table.violations[:, language.table.constraints.index(name)]
    classes = [each.name for each, count in zip(language.classes, counts, strict=True) if count]
    return f"a word of the class {listed(classes, last='or')}" if classes else "no word"


def constraint_kind(language: Language, name: str) -> str:
    return "structure-blind" if name in language.blind else "structure-sensitive"


def _rules(language: Language) -> Mapping[str, Pattern | Constraint]:
    if isinstance(language, WholePhonology):
        return {each.name: each.rule for each in language.spelling.restrictions}
    return getattr(language.spelling, "patterns", {})


def _is_geminate(rule: Pattern | Constraint) -> bool:
    return isinstance(rule, Pattern) and rule.kind == GEMINATE


def _is_papers(language: Language) -> bool:
    own = set(language.table.constraints)
    return language.name == _PAPERS and own == _PAPERS_CONSTRAINTS.keys()
