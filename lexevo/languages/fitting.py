"""One way to learn a grammar, from a language, a tableau file or a word list."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath

if TYPE_CHECKING:
    from lexevo.languages.language import Language
    from lexevo.maxent.fitting.fit import Fit
    from lexevo.maxent.prior import PerConstraint
    from lexevo.phonotactics.grammar_files import Constraints
    from lexevo.phonotactics.words import Words

WORD_LIST_SIGMA = 1.0
_READING_OPTIONS = {"column", "define", "orthography", "dictionary", "skip_unknown"}


def learn(
    source: "Language | Words",
    *,
    constraints: "Constraints" = "all",
    without: str | Iterable[str] = (),
    mu: "PerConstraint | None" = None,
    sigma: "PerConstraint | None" = None,
    nonnegative: bool | None = None,
    learner: str | None = None,
    runs: int = 1,
    seed: int | None = None,
    prior: FilePath | None = None,
    prior_format: str = "maxent.ot",
    features: FilePath | None = None,
    tiers: FilePath | Mapping[str, str] | None = None,
    max_length: int | None = None,
    pairs: FilePath | None = None,
    **options: Any,
) -> "Fit":
    """Learn constraint weights from a language, a tableau file or, with `features`, a word list.

    A language is learned by one of the simulation's learners. Tableaux and word lists get the exact
    optimum. The prior charges a weight w the penalty (w − μ)²/2σ².

    Args:
        source: A built-in language or its file, a file of tableaux, or a list of words.
        constraints: The names of those to use. A language also takes `"sensitive"` and `"blind"`.
            For a word list, give the constraints themselves, as a file or a list.
        without: The names of constraints to leave out.
        mu: The prior's mean, for all constraints or by name. It is 0 unless given.
        sigma: The prior's standard deviation, for all constraints or by name. By default tableaux
            have no prior, word lists have σ = 1, and a language has its learner's.
        nonnegative: Keep weights at 0 or above. By default only a language's may be negative.
        learner: For a language, the learner's name, as in the setting `learner`.
        runs: For a language, how many times to learn it. The weights are their mean.
        seed: Decides those runs. One is drawn if none is given.
        prior: A file with a row of name, μ and σ for each constraint.
        prior_format: `"grammar-tool"` if that file has the MaxEnt Grammar Tool's σ².
        features: For a word list, a feature table, `"ipa"` or `"arpabet"`.
        tiers: For a word list, a projections file or a mapping from names to classes.
        max_length: The length of the longest possible word, if not that of the longest given.
        pairs: The PairDistribution that holds the frequencies for a Praat OTGrammar.
        **options: For a language, the learner's other settings, such as `schedule` or
            `boundary_cost`. For a word list, the options of `read_words`, such as `orthography`.

    >>> learn("simplified-english", runs=100, seed=1).weights
    >>> learn("clusters.csv", sigma=10).predictions
    >>> learn("invented.txt", features="ipa", constraints=["*[-wb]", "*[-syl][-syl]"]).weights
    """
    reading = {key: value for key, value in options.items() if key in _READING_OPTIONS and value}
    of_learner = {key: value for key, value in options.items() if key not in _READING_OPTIONS}
    is_words = features is not None or bool(reading.keys() & {"orthography", "dictionary"})
    if is_words:
        _refuse("applies to Praat's tableaux", pairs=pairs)
    else:
        _refuse("needs a word list and its features", tiers=tiers, max_length=max_length, **reading)
    if not is_words and _is_language(source):
        _refuse("applies to tableaux and word lists", prior=prior, pairs=pairs)
        settings = {"learner": learner, "mu": mu, "sigma": sigma, "nonnegative": nonnegative}
        given = {key: value for key, value in (settings | of_learner).items() if value is not None}
        return _learn_language(source, constraints, without, runs=runs, seed=seed, **given)

    _refuse("is not an option for tableaux or word lists", **of_learner)
    _refuse(
        "applies to languages: tableaux and word lists get the exact optimum",
        learner=None if learner == "optimum" else learner,
        runs=None if runs == 1 else runs,
    )
    from lexevo.maxent.fitting.fit import Fit
    from lexevo.maxent.fitting.prior_files import load_prior

    bounded = True if nonnegative is None else nonnegative
    priors: dict[str, Any] = {"mu": mu, "sigma": sigma, "file": prior, "file_format": prior_format}
    if not is_words:
        from lexevo.maxent.fitting.tableau_files import read_tableaux

        assert isinstance(source, str | PathLike)
        tableaux = read_tableaux(source, pairs=pairs)
        names = tableaux.constraints if constraints == "all" else constraints
        tableaux = tableaux.select(_choose(names, without, tableaux.aliases))
        chosen = load_prior(tableaux.constraints, aliases=tableaux.aliases, **priors)
        return Fit.of(tableaux, chosen, nonnegative=bounded)

    from lexevo.phonotactics.corpus import Corpus
    from lexevo.phonotactics.grammar_files import read_constraints, read_tiers
    from lexevo.phonotactics.words import encode_words

    if constraints == "all":
        raise InputError(
            "A word list needs constraints: a file of them, or a grammar file. "
            "lexevo induce finds them."
        )
    words = encode_words(source, features, counted=True, **reading)  # type: ignore[arg-type]
    listed, _ = read_constraints(constraints, words.inventory, read_tiers(tiers))
    aliases = {str(constraint): str(constraint) for constraint in listed}
    kept = _choose(aliases, without, aliases)
    listed = [constraint for constraint in listed if str(constraint) in kept]
    if sigma is None and prior is None:
        priors["sigma"] = WORD_LIST_SIGMA
    chosen = load_prior(list(map(str, listed)), aliases=aliases, **priors)
    if not chosen.precision.all():
        raise InputError("A word list needs a finite sigma: unviolated constraints have no limit.")
    return Fit.of(Corpus.of(words, listed, max_length), chosen, nonnegative=bounded)


def _refuse(reason: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name} {reason}.")


def _is_language(source: object) -> bool:
    """Anything but a data file, so that a mistyped name is answered with the languages' names."""
    if isinstance(source, list | tuple | Mapping):
        raise InputError("A list of words needs its features: a feature table, ipa or arpabet.")
    if not isinstance(source, str | PathLike):
        return True
    path = Path(source)
    return path.suffix.lower() == ".toml" or not (path.suffix or path.is_file())


def _learn_language(source: Any, constraints: Any, without: Any, **options: Any) -> Any:
    from lexevo.languages.learning import learn_language
    from lexevo.languages.loading import load_language

    language = load_language(source)
    aliases = {name: name for name in language.table.constraints}
    if isinstance(constraints, str) and constraints not in aliases and "," not in constraints:
        constraints = language.constraint_set(constraints)
    return learn_language(language, constraints=_choose(constraints, without, aliases), **options)


def _choose(wanted: Any, without: Any, aliases: Mapping[str, str]) -> list[str]:
    left_out = set(_resolve(without, aliases))
    chosen = [name for name in dict.fromkeys(_resolve(wanted, aliases)) if name not in left_out]
    if not chosen:
        raise InputError("No constraint is left to learn.")
    return chosen


def _resolve(names: str | Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    """Constraints by their long names. Commas separate them, unless they are part of a name."""
    found = []
    for text in [str(names)] if isinstance(names, str | PathLike) else map(str, names):
        pending: list[str] = []
        for piece in [text] if text in aliases else text.split(","):
            pending.append(piece)
            if (name := ",".join(pending).strip()) in aliases:
                found.append(aliases[name])
                pending = []
        if pending:
            raise unknown("constraint", ",".join(pending).strip(), aliases)
    return found
