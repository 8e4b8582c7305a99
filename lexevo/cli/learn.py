"""`lexevo learn` and `lexevo score`: fit a grammar, and put one to use."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lexevo.cli.options import (
    Column,
    Define,
    Dictionary,
    Features,
    Folds,
    Json,
    MaxLength,
    Orthography,
    Overwrite,
    Pairs,
    Seed,
    SkipUnknown,
    Tiers,
)
from lexevo.cli.printing import as_text, records, show
from lexevo.errors import InputError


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
        str | None,
        Option(
            help="For a language: sga (the default), sga-printed, optimum, staged or selective."
        ),
    ] = None,
    stage_learner: Annotated[str | None, Option(help="How staged learns in each stage.")] = None,
    boundary_cost: Annotated[
        float | None, Option(help="What a structure-sensitive constraint costs selective extra.")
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
    orthography: Orthography = None,
    dictionary: Dictionary = None,
    define: Define = None,
    skip_unknown: SkipUnknown = False,
    column: Column = None,
    pairs: Pairs = None,
    folds: Folds = None,
    predictions: Annotated[
        bool, Option("--predictions", help="Also show each candidate's or word's probability.")
    ] = False,
    out: Annotated[
        Path | None, Option(help="Save the grammar to this new file, for lexevo score.")
    ] = None,
    overwrite: Overwrite = False,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Learn constraint weights from a language, a tableau or a word list."""
    from lexevo.languages import fitting
    from lexevo.maxent.fitting.weight_files import check_table_name, write_table

    if out:
        check_table_name(out, overwrite=overwrite)
    options: dict[str, Any] = {
        "constraints": constraints, "learner": learner, "runs": runs, "seed": seed,
        "stage_learner": stage_learner, "boundary_cost": boundary_cost,
        "sigma": sigma, "mu": mu, "prior": prior, "prior_format": prior_format,
        "nonnegative": nonnegative, "features": features, "tiers": tiers, "max_length": max_length,
        "pairs": pairs,
        "orthography": orthography, "dictionary": dictionary, "define": define,
        "skip_unknown": skip_unknown, "column": column,
    }  # fmt: skip
    result = fitting.learn(source, without=without or (), **options)
    report: dict[str, Any] = result.to_dict()
    parts: list[Any] = [result]
    if result.seed is not None:
        report |= _describe_language(
            result, mu=mu, sigma=sigma, stage_learner=stage_learner, boundary_cost=boundary_cost
        )
    if compare:
        from lexevo.maxent.fitting.fit import likelihood_ratio

        smaller = fitting.learn(source, without=[*(without or ()), *compare], **options)
        parts.append(likelihood_ratio(smaller, result))
        report["comparison"] = parts[-1].to_dict()
    if folds is not None:
        from lexevo.maxent.fitting.cross_validation import cross_validate

        parts.append(cross_validate(result, folds, seed=seed))
        report["cross_validation"] = parts[-1].to_dict()
    if predictions and as_json:
        report["predictions"] = records(result.predictions)
    elif predictions:
        parts.append(as_text(result.predictions))
    if out:
        write_table(result.grammar.to_frame(), out, overwrite=overwrite)
    show(report, parts, as_json)


def _describe_language(fit: Any, **given: Any) -> dict[str, Any]:
    from lexevo.maxent.learners import LearnerSettings

    prior: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    settings = LearnerSettings(learner=fit.learner, nonnegative=fit.nonnegative, **prior)
    classes = fit.predictions
    classes["observed"] = classes["frequency"] / classes.groupby("input")["frequency"].transform(
        "sum"
    )
    classes = classes.rename(columns={"candidate": "word_class", "probability": "predicted"})
    return {
        "language": fit.data.inputs[0],
        "constraints": records(fit.to_frame()),
        "classes": records(classes[["word_class", "score", "predicted", "observed"]]),
        "settings": settings.model_dump(mode="json"),
        "runs": len(fit.runs),
        "seed": fit.seed,
    }


def score(
    grammar: Annotated[
        str, Argument(help="A grammar file from lexevo induce, lexevo learn or the UCLA learner.")
    ],
    data: Annotated[
        str | None, Argument(help="A list of words or, without --features, a tableau file.")
    ] = None,
    word: Annotated[list[str] | None, Option(help="A word to score, such as 'b l i k'.")] = None,
    sample: Annotated[int | None, Option(help="Draw this many words from the grammar.")] = None,
    features: Features = None,
    tiers: Tiers = None,
    max_length: MaxLength = None,
    orthography: Orthography = None,
    dictionary: Dictionary = None,
    define: Define = None,
    skip_unknown: SkipUnknown = False,
    column: Column = None,
    pairs: Pairs = None,
    ratings: Annotated[
        str | None, Option(help="Compare the scores with this column, by its name or number.")
    ] = None,
    good: Annotated[str | None, Option(help="The label of the well-formed words.")] = None,
    explain: Annotated[
        bool, Option("--explain", help="List each word's violations, as --word always does.")
    ] = False,
    out: Annotated[Path | None, Option(help="Save the table, instead of printing it.")] = None,
    plot: Annotated[
        Path | None, Option(help="Plot the ratings against the scores, as .png, .pdf or .svg.")
    ] = None,
    overwrite: Overwrite = False,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Score words or candidates under a grammar, compare the scores with ratings, or draw words."""
    from lexevo.maxent.fitting.weight_files import check_table_name, read_weights, write_table

    if (data is not None) + bool(word) + (sample is not None) != 1:
        raise InputError("Give one of a file to score, --word and --sample.")
    if out:
        check_table_name(out, overwrite=overwrite)
    if plot:
        from lexevo.viz import figures

        if ratings is None:
            raise InputError("--plot shows ratings, so it needs --ratings.")
        figures.check_destination(plot := plot.expanduser(), overwrite=overwrite)
    reading: dict[str, Any] = {
        "orthography": orthography, "dictionary": dictionary, "define": define,
        "skip_unknown": skip_unknown, "column": column,
    }  # fmt: skip
    report: dict[str, Any] = {}
    footer = []
    if features is None and not orthography:
        if data is None or any([tiers, max_length, ratings, good, explain, *reading.values()]):
            raise InputError("Words need --features: a feature table, ipa or arpabet.")
        from lexevo.maxent.fitting.tableau_files import read_tableaux

        table = read_tableaux(data, pairs=pairs).predict(read_weights(grammar))
        report["log_likelihood"] = float(table["frequency"] @ table["log_probability"])
        footer.append(f"Log-likelihood {report['log_likelihood']}")
    else:
        from lexevo.phonotactics import scoring
        from lexevo.phonotactics.grammar import read_grammar

        if pairs:
            raise InputError("--pairs applies to tableaux, which take no --features.")
        model = read_grammar(
            grammar,
            features=features or "ipa",
            tiers=tiers,
            max_length=max_length,
            define=reading.pop("define"),
        )
        explain = explain or bool(word)
        if sample is not None:
            from lexevo.seeds import resolve_seed

            report["seed"] = resolve_seed(seed)
            word = model.sample(sample, seed=report["seed"])
            footer.append(f"Seed {report['seed']}")
        scores = scoring.score(
            model, data or word or [], ratings=ratings, good=good, explain=explain, **reading
        )
        table, footer = scores.table, footer + scores.summary()
        report["notes"] = scores.notes
        if scores.agreement is not None:
            measures = scores.agreement.set_index("measure").to_dict("index")
            report |= {"ratings": measures, "temperature": scores.temperature, "good": scores.good}
        if plot:
            from lexevo.viz.plots.scores import ratings as plot_ratings

            with figures.drawing():
                figures.save(figures.draw(plot_ratings, scores), plot)
    if out:
        write_table(table, out, overwrite=overwrite)
        footer.append(f"Saved {len(table):,} rows in {out}.")
    if as_json:
        report["scores"] = records(table)
    shown = [] if as_json or out else [_with_violations_below(table)]
    show(report, [*shown, *(["\n".join(footer)] if footer else [])], as_json)


def _with_violations_below(table: Any) -> str:
    if "violations" not in table:
        return as_text(table)
    heading, *lines = as_text(
        table.drop(columns="violations").replace("\n", " ", regex=True)
    ).split("\n")
    below = [
        f"; {text}".replace("; ", "\n      ") if text else ""
        for text in table["violations"].fillna("")
    ]
    return "\n".join([heading, *map(str.__add__, lines, below)])
