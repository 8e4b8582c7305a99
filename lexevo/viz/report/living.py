"""The sections on speakers who come and go, on the lives of words, and on families of dialects."""

from typing import Any

import numpy as np
import pandas as pd

from lexevo.community.networks.network import counted
from lexevo.errors import InputError
from lexevo.experiments.statistics.families import family_tree
from lexevo.experiments.statistics.summaries import RATE
from lexevo.viz import look, plots
from lexevo.viz.report.page import Command, Picture, Section, picture
from lexevo.viz.report.study import Study, percent


def size_picture(model: pd.DataFrame, **options: Any) -> list[Picture]:
    """The number of speakers through time, if it changes in any run."""
    if "members" not in model or not (model.groupby("run")["members"].nunique() > 1).any():
        return []
    caption = "The number of speakers present."
    return [picture(caption, plots.trajectories, model, measure="members", **options)]


def population(study: Study) -> Section | None:
    blocks = size_picture(study.results.model)
    return Section("The population", blocks) if blocks else None


def apparent_time(study: Study) -> Section | None:
    speakers = study.results.speakers
    if "age" not in speakers or "age" in study.info["reporters"].get("agent", ()):
        return None
    last = speakers[speakers["generation"] == speakers["generation"].max()]
    if not (last.groupby("run")["age"].nunique() > 1).any():
        return None
    captions = {
        "penalty": "How strongly speakers of each age disfavour a violation. A speaker keeps its "
        "grammar for life, so a change in progress shows as a slope.",
        RATE: "Their words. Speakers go on taking words from each other, which flattens the slope.",
    }
    pictures = [
        picture(caption, plots.apparent_time, last, measure=measure, half=True)
        for measure, caption in captions.items()
    ]
    return Section("Change in apparent time", pictures)


def word_ages_picture(study: Study, ages: pd.DataFrame, **options: Any) -> Picture:
    caption = (
        "The words in use at the end, in bands of age of about equal size. Where the line "
        "falls, violating words are replaced sooner, or fewer of them won a place in the past."
    )
    if ages["run"].nunique() == 1:
        caption += " One run is noisy: replicates give intervals."
    chance = study.chance if study.measure == RATE else None
    return picture(caption, plots.word_ages, ages, chance=chance, **options)


def words(study: Study) -> Section | None:
    results, blocks = study.results, list[Any]()
    if not (ages := results.word_ages).empty:
        blocks += [_ages_sentence(study, ages), word_ages_picture(study, ages)]
    captions = {
        "lexicon_turnover": "The share of a speaker's words replaced in one generation.",
        "word_age": "The mean age of the words in use, in generations.",
        "word_aptness": "How well the words in use suit their meanings.",
    }
    model = results.model
    for measure, caption in captions.items():
        # Nothing can have been replaced at generation 0.
        rows = model[model["generation"] > 0] if measure == "lexicon_turnover" else model
        if measure in rows and rows[measure].notna().any():
            blocks.append(picture(caption, plots.trajectories, rows, measure=measure, half=True))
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
        one, other = map(look.shown, tree.groups)
        text = f"The lexicons of {one} and {other} ended {farthest:.3f} apart{mean}, {scale}."
        return Section("The distance between the groups", [text])
    text = f"The two most distant groups ended {farthest:.3f} apart{mean}, {scale}."
    caption = (
        "Groups joined by the distance between their lexicons at the end. The method always gives "
        "a tree, which is a history only where groups have lived apart. Its Newick text follows."
    )
    blocks = [text, picture(caption, plots.family_tree, tree), Command(tree.newick())]
    return Section("A family of dialects", blocks if farthest else blocks[:1])
