"""The model, the community and its speakers."""

from collections.abc import Collection
from pathlib import PurePath
from typing import Any

from lexevo.community.networks.network import counted
from lexevo.community.networks.settings import DEFAULT_DEGREE
from lexevo.community.serialization import as_json
from lexevo.community.settings import Settings
from lexevo.community.speaker_settings import SpeakerSettings
from lexevo.maxent.learners import LEARNERS
from lexevo.viz.descriptions.phrases import assignments, listed, value_text

MODEL = (
    "This simulation follows Martin (2011), “Grammars leak”. A child learns a MaxEnt grammar, "
    "which is a set of weighted constraints, from the words around it. As an adult it coins new "
    "compounds, and that grammar helps to decide whether they replace the old ones. Over the "
    "generations, a ban that holds within morphemes can thus leak into compounds."
)
KARATE = "the real network of friendships in a karate club (Zachary 1977)"
_NETWORKS = {
    "karate": f"on {KARATE}",
    "complete": "each linked to all the others",
    "star": "on a star network, in which one hub is linked to all the others",
    "ring": "on a ring{links}",
    "lattice": "on a square grid{links}",
    "random": "on a random network{links}",
    "random-regular": "on a random regular network{links}",
    "small-world": "on a small-world network, which is a ring with some shortcuts{links}",
    "scale-free": "on a scale-free network, which has a few well-linked hubs{links}",
    "communities": "in {communities} blocks, with {mixing:.0%} of links between blocks{links}",
    "spatial": "scattered over a map and linked to their nearest neighbours{links}",
}
_CONSTRAINTS = {
    "all": "Learners have constraints that see morpheme boundaries (structure-sensitive), and "
    "others that do not (structure-blind).",
    "sensitive": "Learners have only constraints that see boundaries (structure-sensitive).",
    "blind": "Learners have only constraints that ignore boundaries (structure-blind).",
}


def _record(settings: Any) -> dict[str, Any]:
    """Results of an earlier version lack the settings that came after it."""
    return as_json(Settings()) | as_json(settings)


def describe_community(settings: Any, speakers: int) -> str:
    """Who the speakers are at the start, and how they are linked."""
    if speakers == 1:
        return "There is one speaker in each generation, as in the paper."
    return (
        f"The community has {counted(speakers, 'speaker')}, {describe_network(settings, speakers)}."
    )


def describe_network(settings: Any, speakers: int) -> str:
    """How speakers are linked, as words that can follow "34 speakers, "."""
    record = _record(settings)
    network = record["network"]
    if isinstance(network, list):
        text = f"on a series of {counted(len(network), 'network')}, one for each generation"
    elif not isinstance(network, str):
        name = value_text(network)
        text = "on a network given in Python" + f" ({name})" * (name != "graph")
    elif network in _NETWORKS:
        degree = min(DEFAULT_DEGREE, speakers - 1) if record["degree"] is None else record["degree"]
        links = f" ({degree:g} links each, on average)"
        text = _NETWORKS[network].format(links=links, **record)
    else:
        text = f"on the network in {PurePath(network).name}"
        text += ", whose links change with each generation" * bool(record["window"])
    return text + ", but with the links shuffled" * record["rewired"]


def describe_groups(settings: Any) -> str:
    """How speakers are grouped, and the settings in which a group differs. It may be empty."""
    record, groups = _record(settings), []
    for name, group in record["groups"].items():
        own = {key: value for key, value in group.items() if key in SpeakerSettings.model_fields}
        groups.append(f"“{name}”" + f" ({assignments(own)})" * bool(own))
    text = f"Speakers are grouped as {listed(groups)}. " * bool(groups)
    if record["group_by"]:
        text += f"{'The rest' if groups else 'Speakers'} are grouped by “{record['group_by']}”."
    return text.strip()


def describe_speakers(settings: Any, unknown: Collection[str] = ()) -> str:
    """How grammars are learned and words compete, but for the `unknown` settings."""
    record = _record(settings)
    constraints, learner, aptness = record["constraints"], record["learner"], record["aptness"]
    chosen = f"Learners have only the constraints {listed(constraints)}."
    sentences = {
        "constraints": _CONSTRAINTS[constraints] if isinstance(constraints, str) else chosen,
        "learner": LEARNERS[learner].summary
        if isinstance(learner, str)
        else f"Speakers learn by the function {value_text(learner)}.",
    }
    if record["weights"] is not None if record["frozen"] is None else record["frozen"]:
        sentences = {"frozen": "Speakers keep their first grammar for ever, and do not learn."}
        sentences = {} if "weights" in unknown else sentences
    sentences["aptness"] = (
        f"Words compete by their sound and by their fit to the meaning (aptness {aptness:g})."
        if aptness
        else "Words compete by their sound alone."
    )
    return " ".join(text for key, text in sentences.items() if text and key not in unknown)
