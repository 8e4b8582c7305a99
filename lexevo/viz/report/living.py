"""The sections on speakers who come and go, on the lives of words, and on families of dialects."""

from typing import Any

import numpy as np
import pandas as pd

from lexevo.community.networks.network import counted
from lexevo.errors import InputError
from lexevo.experiments.statistics.families import family_tree
from lexevo.experiments.statistics.outcomes import RATE
from lexevo.viz import look, plots
from lexevo.viz.report.endings import in_upper_cluster, percent
from lexevo.viz.report.page import Command, Picture, Section, picture
from lexevo.viz.report.study import Study

_ENDING = "Runs that ended near"


def size_picture(study: Study, model: pd.DataFrame, **options: Any) -> list[Picture]:
    """The number of speakers through time, if it changes in any run."""
    if "members" not in model or not (model.groupby("run")["members"].nunique() > 1).any():
        return []
    caption = "The number of speakers present." + study.events_note
    return [study.history_picture(caption, model, measure="members", **options)]


def population(study: Study) -> Section | None:
    blocks = size_picture(study, study.results.model)
    return Section("The population", blocks) if blocks else None


def _by_ending(study: Study, rows: pd.DataFrame, summary: Any) -> tuple[pd.DataFrame, list[str]]:
    """The rows, and the column by which to colour them if their runs split."""
    if not summary.bimodal:
        return rows, []
    upper = in_upper_cluster(study.ends.set_index("run")[study.measure], summary)
    names = upper.map({False: study.form(summary.lower_mean), True: study.form(summary.upper_mean)})
    return rows.assign(**{_ENDING: rows["run"].map(names)}), [_ENDING]


def apparent_time(study: Study, summary: Any) -> Section | None:
    speakers = study.results.speakers
    if "age" not in speakers or "age" in study.info["reporters"].get("agent", ()):
        return None
    last = speakers[speakers["generation"] == speakers["generation"].max()]
    if not (last.groupby("run")["age"].nunique() > 1).any():
        return None
    captions = {
        "penalty": f"{study.meaning('penalty')} A speaker keeps its grammar for life, so a change "
        "in progress shows as a slope against age.",
        RATE: "Their words. Speakers go on taking words from each other, which flattens the slope.",
    }
    last, by = _by_ending(study, last, summary)
    pictures = [
        picture(caption, plots.apparent_time, last, measure=measure, by=by, half=True)
        for measure, caption in captions.items()
    ]
    return Section("Change in apparent time", pictures)


def word_ages_picture(study: Study, ages: pd.DataFrame, **options: Any) -> Picture:
    caption = (
        "The words in use at the end, in bands of age of about equal size. Where the line "
        f"falls, words with {study.terms.plural} are replaced sooner, or fewer of them won a place "
        "in the past."
    )
    if ages["run"].nunique() == 1:
        caption += " One run is noisy: replicates give intervals."
    return picture(caption, plots.word_ages, ages, chance=study.chance_rate, **options)


def words(study: Study, summary: Any) -> Section | None:
    results, blocks = study.results, list[Any]()
    if not (ages := results.word_ages).empty:
        ages, by = _by_ending(study, ages, summary)
        blocks += [_ages_sentence(study, ages), word_ages_picture(study, ages, by=by)]
    model = results.model
    for measure in ("lexicon_turnover", "word_age", "word_aptness"):
        # Nothing can have been replaced at generation 0.
        rows = model[model["generation"] > 0] if measure == "lexicon_turnover" else model
        if measure in rows and rows[measure].notna().any():
            caption = study.meaning(measure)
            blocks.append(study.history_picture(caption, rows, measure=measure, half=True))
    lifetimes = {
        "coined": "How long coinages last. Those still in use count for as long as they were seen.",
        "fixed": "The same for words that reached everyone, from the time when they did.",
    }
    coined = results.words.query("born > 0") if len(results.words) else results.words
    for start, caption in lifetimes.items():
        if len(coined) and (start == "coined" or coined["fixed"].notna().any() & study.company):
            blocks.append(picture(caption, plots.word_lifetimes, results, start=start, half=True))
    return Section("The lives of words", blocks) if blocks else None


def _ages_sentence(study: Study, ages: pd.DataFrame) -> str:
    held = ages.groupby("age")["holders"].sum()
    median = held.index[np.searchsorted(held.cumsum(), held.sum() / 2)]
    lengths = ages["run"].map(study.results.final.set_index("run")["generation"])
    starting = ages["holders"][ages["age"] == lengths].sum() / held.sum()
    text = f"At the end, the median word in use was {counted(int(median), 'generation')} old, and "
    if not starting:
        return text + "every starting word had been replaced."
    return text + f"{percent(starting)} of the words dated from the start."


def family(study: Study) -> Section | None:
    distances = study.results.distances
    if distances.empty:
        return None
    try:
        tree = family_tree(distances)
    except InputError as error:
        return Section("A family of dialects", [f"There is no tree of the groups. {error}"])
    mean = " on average" if distances["run"].nunique() > 1 else ""
    scale = "where 0 means the same words and 1 means none in common"
    farthest = tree.distances.to_numpy().max()
    if len(tree.groups) == 2:
        one, other = look.labels(tree.groups)
        text = f"The lexicons of {one} and {other} ended {farthest:.3f} apart{mean}, {scale}."
        return Section("The distance between the groups", [text])
    text = f"The two most distant groups ended {farthest:.3f} apart{mean}, {scale}."
    caption = (
        "Groups joined by the distance between their lexicons at the end. The method always gives "
        "a tree, which is a history only where groups have lived apart. Its Newick text follows."
    )
    blocks = [text, picture(caption, plots.family_tree, tree), Command(tree.newick())]
    return Section("A family of dialects", blocks if farthest else blocks[:1])
