"""`lexevo learn` and `lexevo score`: fit a grammar, and put one to use."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lexevo.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

Features = Annotated[str | None, Option(help="For words: a feature table, ipa or arpabet.")]
Tiers = Annotated[str | None, Option(help="For words: the projections file that defines tiers.")]
MaxLength = Annotated[int | None, Option(help="For words: the longest possible word, in segments.")]
Seed = Annotated[int | None, Option(help="Drawn at random and printed, if not given.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def learn(
    source: Annotated[
        str, Argument(help="A built-in language, a .toml language, a tableau file or a word list.")
    ],
    constraints: Annotated[
        str,
        Option(help="all, sensitive, blind, or names with commas. For words: a constraint file."),
    ] = "all",
    without: Annotated[list[str] | None, Option(help="Leave out this constraint.")] = None,
    compare: Annotated[
        list[str] | None,
        Option(help="Test this constraint by a likelihood ratio against the grammar without it."),
    ] = None,
    learner: Annotated[
        str | None, Option(help="For a language: sga (the default), sga-printed or optimum.")
    ] = None,
    runs: Annotated[int, Option(help="For a language: how many runs to average.")] = 1,
    sigma: Annotated[
        float | None, Option(help="The prior's standard deviation: the penalty is (w−μ)²/2σ².")
    ] = None,
    mu: Annotated[float | None, Option(help="The prior's mean; 0 if not given.")] = None,
    prior: Annotated[str | None, Option(help="A file with rows of constraint, μ and σ.")] = None,
    prior_format: Annotated[
        str, Option(help="maxent.ot, or grammar-tool for the MaxEnt Grammar Tool's σ².")
    ] = "maxent.ot",
    nonnegative: Annotated[
        bool | None,
        Option(
            "--nonnegative/--allow-negative",
            help="By default only a language's weights may be negative.",
        ),
    ] = None,
    features: Features = None,
    tiers: Tiers = None,
    max_length: MaxLength = None,
    predictions: Annotated[
        bool, Option("--predictions", help="Also show each candidate's or word's probability.")
    ] = False,
    out: Annotated[
        Path | None, Option(help="Save the grammar to this new file, for lexevo score.")
    ] = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Learn constraint weights from a language, a tableau or a word list."""
    from lexevo.languages import fitting

    if out and out.exists():
        raise InputError(f"{out} exists already. Choose another name, or delete it first.")
    options: dict[str, Any] = {
        "constraints": constraints, "learner": learner, "runs": runs, "seed": seed,
        "sigma": sigma, "mu": mu, "prior": prior, "prior_format": prior_format,
        "nonnegative": nonnegative, "features": features, "tiers": tiers, "max_length": max_length,
    }  # fmt: skip
    result = fitting.learn(source, without=without or (), **options)
    report: dict[str, Any] = result.to_dict()
    parts: list[Any] = [result]
    if result.seed is not None:
        report |= _describe_language(result, mu=mu, sigma=sigma)
    if compare:
        from lexevo.maxent.fitting.fit import likelihood_ratio

        smaller = fitting.learn(source, without=[*(without or ()), *compare], **options)
        parts.append(likelihood_ratio(smaller, result))
        report["comparison"] = parts[-1].to_dict()
    if predictions:
        report["predictions"] = _records(result.predictions)
        parts.append(_table(result.predictions))
    if out:
        from lexevo.maxent.fitting.weight_files import write_weights

        write_weights(result.grammar.to_frame(), out)
    _show(report, parts, as_json)


def _describe_language(fit: Any, **given: float | None) -> dict[str, Any]:
    from lexevo.maxent.learners import LearnerSettings

    prior: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    settings = LearnerSettings(learner=fit.learner, nonnegative=fit.nonnegative, **prior)
    classes = fit.predictions.eval("observed = frequency / frequency.sum()")
    classes = classes.rename(columns={"candidate": "word_class", "probability": "predicted"})
    return {
        "language": fit.data.inputs[0],
        "constraints": _records(fit.to_frame()),
        "classes": _records(classes[["word_class", "score", "predicted", "observed"]]),
        "settings": settings.model_dump(mode="json"),
        "runs": len(fit.runs),
        "seed": fit.seed,
    }


def score(
    grammar: Annotated[
        str, Argument(help="A UCLA learner's grammar file, or one from lexevo learn --out.")
    ],
    data: Annotated[
        str | None, Argument(help="A list of words or, without --features, a tableau file.")
    ] = None,
    word: Annotated[list[str] | None, Option(help="A word to score, such as 'b l i k'.")] = None,
    sample: Annotated[int | None, Option(help="Draw this many words from the grammar.")] = None,
    features: Features = None,
    tiers: Tiers = None,
    max_length: MaxLength = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Score words or candidates under a grammar, or draw words from it."""
    if (data is not None) + bool(word) + (sample is not None) != 1:
        raise InputError("Give one of a file to score, --word and --sample.")
    report: dict[str, Any] = {}
    if features is None:
        if data is None or tiers or max_length:
            raise InputError("Words need --features: a feature table, ipa or arpabet.")
        from lexevo.maxent.fitting.tableau_files import read_tableaux
        from lexevo.maxent.fitting.weight_files import read_weights

        table = read_tableaux(data).predict(read_weights(grammar))
        report["log_likelihood"] = float(table["frequency"] @ table["log_probability"])
    else:
        from lexevo.phonotactics.grammar import read_grammar

        model = read_grammar(grammar, features=features, tiers=tiers, max_length=max_length)
        if sample is not None:
            from lexevo.randomness import resolve_seed

            report["seed"] = resolve_seed(seed)
            word = model.sample(sample, seed=report["seed"])
        table = model.score(data or word or [])
    footer = [f"{name.replace('_', '-').capitalize()} {value}" for name, value in report.items()]
    if as_json:
        report["scores"] = _records(table)
    _show(report, [] if as_json else [_table(table), *footer], as_json)


def _records(table: "DataFrame") -> list[dict[str, Any]]:
    """Rows for JSON, which has null in place of infinity."""
    infinite = table.isin([float("inf"), float("-inf")])
    return table.astype(object).mask(infinite, None).to_dict("records")


def _table(table: "DataFrame") -> str:
    return table.to_string(index=False, float_format="{:.6g}".format)


def _show(report: dict[str, Any], parts: list[Any], as_json: bool) -> None:
    from lexevo.files.writing import printable

    text = json.dumps(report) if as_json else "\n\n".join(map(str, parts))
    print(*map(printable, text.split("\n")), sep="\n")
