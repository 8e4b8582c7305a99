"""Where a scenario goes beyond what the theory assumes."""

import numpy as np

from lexevo.community.networks import Network, network_statistics
from lexevo.community.settings import Settings
from lexevo.experiments.theory.selection import Selection
from lexevo.languages.language import Language
from lexevo.languages.phonologies.language import WholePhonology

_RARE_COINAGE = 0.1
# Past this share of time with a word spreading, selection is over 3% stronger than predicted.
_RARE_SWEEPS = 0.35


def broken_assumptions(
    settings: Settings, language: Language, network: Network, selection: Selection
) -> tuple[str, ...]:
    coinages, several = settings.coinages_in_all(network.size), network.size > 1
    statistics = network_statistics(network, 0)
    concepts = int(language.compound_counts(settings.concepts, None).sum())
    attested = settings.frequencies == "attested"
    frequencies = (language.attested_frequencies if attested else settings.frequencies_by_rank)(
        concepts
    )
    strengths = network.degrees() if network.complete else network.adjacency().sum(axis=0)
    path_length = statistics["mean_path_length"]
    # Rare concepts are disputed longest, so this is a harmonic mean over concepts.
    encounters = selection.encounters / np.mean(1 / (concepts * frequencies[frequencies > 0]))
    meaning = bool(selection.aptness or selection.obsolescence)
    whole = isinstance(language, WholePhonology)
    exact = path_length == 1 and settings.frequencies == "uniform" and not (meaning or whole)
    broken = {
        "Nothing is coined.": coinages == 0,
        "Coinages follow the lexicon, not a fixed chance.": settings.coinage_source != "fixed",
        "Coinage is not rare, and the theory allows for that only roughly here.": (
            several
            and not (exact or selection.meaning_decides)
            and _disputing(selection, path_length) > _RARE_COINAGE * encounters
        ),
        "Some concepts are never talked about.": several and not frequencies.all(),
        "Words wear out so fast that several often spread at once, which strengthens selection.": (
            several
            and selection.meaning_decides
            and _spreading(selection, path_length) > _RARE_SWEEPS * encounters
        ),
        "Words never wear out, so the lexicon freezes as it nears the predicted rate.": (
            selection.meaning_decides and not selection.obsolescence
        ),
        "Selection is negative, so words gain by wearing out.": (
            meaning and min(settings.coinage_selection, settings.encounter_selection) < 0
        ),
        "The network is not connected.": statistics["components"] > 1,
        "The network changes, and the theory takes only the first.": (
            bool(settings.window)
            or (isinstance(settings.network, tuple) and len(settings.network) > 1)
        ),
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
            np.count_nonzero(language.chance) > 2 and not whole
        ),
    }
    return tuple(reason for reason, applies in broken.items() if applies)


def _disputing(selection: Selection, path_length: float) -> float:
    """Roughly the encounters that it takes to settle a generation's coinages for one concept."""
    # A neutral word lasts 2(N − 1)·H(N − 1) encounters on the complete graph. On the cycle it
    # lasts N(N − 1), which is about 4N times the mean path length.
    size = selection.speakers
    on_complete = 2 * (size - 1) * np.sum(1 / np.arange(1, size))
    return selection.coinages / 2 * max(on_complete, 4 * size * (path_length - 1))


def _spreading(selection: Selection, path_length: float) -> float:
    """The same where meaning decides, so that only a word apter than the holder gets far."""
    successes = min(selection.obsolescence / selection.aptness, selection.coinages / 2)
    return successes * selection.speakers * (path_length**2 + 2 * np.log(selection.speakers))
