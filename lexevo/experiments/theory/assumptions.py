"""Where a scenario goes beyond what the theory assumes."""

import numpy as np

from lexevo.community.networks import Network, network_statistics
from lexevo.community.settings import Settings
from lexevo.languages.language import Language
from lexevo.maxent.grammar import Floats

_RARE_COINAGE = 0.1


def broken_assumptions(settings: Settings, language: Language, network: Network) -> tuple[str, ...]:
    coinages, several = settings.coinages_in_all(network.size), network.size > 1
    statistics = network_statistics(network, 0)
    concepts = int(language.compound_counts(settings.concepts, None).sum())
    frequencies = settings.frequencies_by_rank(concepts)
    strengths = network.degrees() if network.complete else network.adjacency().sum(axis=0)
    everyone_linked = statistics["mean_path_length"] == 1
    broken = {
        "Nothing is coined.": coinages == 0,
        "Coinages follow the lexicon, not a fixed chance.": settings.coinage_source != "fixed",
        "Coinage is not rare, and the theory allows for that only on a complete graph with "
        "uniform frequencies.": (
            several
            and not (everyone_linked and settings.frequencies == "uniform")
            and _time_disputed(settings, network.size, frequencies, statistics["mean_path_length"])
            > _RARE_COINAGE
        ),
        "The network is not connected.": statistics["components"] > 1,
        "The network is directed.": network.directed,
        "Degrees differ, and pairing is not link.": (
            settings.pairing != "link" and not np.allclose(strengths, strengths[0])
        ),
        "Speakers differ in prestige.": several and settings.prestige is not None,
        "Children take words from teachers, which adds drift.": (
            several and settings.teachers != "parent"
        ),
        "Grammars are learned from a sample, which adds noise.": (
            settings.bottleneck is not None or settings.learn_from == "tokens"
        ),
        "Nobody is ever succeeded, so grammars never change.": (
            settings.turnover == 0 and not settings.keeps_grammar
        ),
        "Speakers never change their words.": settings.zealot,
        "Groups have settings of their own.": any(g.differences for g in settings.groups.values()),
        "Events change the run.": bool(settings.events),
        "There are over two classes of compounds, whose proportions are taken as fixed.": (
            np.count_nonzero(language.chance) > 2
        ),
    }
    return tuple(reason for reason, applies in broken.items() if applies)


def _time_disputed(settings: Settings, size: int, frequencies: Floats, path_length: float) -> float:
    """Roughly the share of its time for which a concept is disputed."""
    # A neutral word lasts 2(N − 1)·H(N − 1) encounters on the complete graph. On the cycle it
    # lasts N(N − 1), which is about 4N times the mean path length.
    on_complete = 2 * (size - 1) * np.sum(1 / np.arange(1, size))
    lifetime = max(on_complete, 4 * size * (path_length - 1))
    encounters = settings.encounters * size
    encounters /= np.mean(1 / (len(frequencies) * frequencies))
    return settings.coinages_in_all(size) / 2 * lifetime / encounters if encounters else np.inf
