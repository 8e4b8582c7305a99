"""How much memory a run takes."""

from lexevo.community.measures.collector import speaker_interval
from lexevo.community.measures.histories import BYTES_A_CHANGE, BYTES_A_WORD
from lexevo.community.measures.sums import row_width
from lexevo.community.networks import network_size
from lexevo.community.networks.settings import DEFAULT_DEGREE
from lexevo.community.settings import Settings
from lexevo.languages.language import Language
from lexevo.memory import require_memory

BYTES_AN_AGENT = 800
_BYTES_A_THREAD_AND_SPEAKER = 200
_BYTES_AN_EDGE = 130
_BYTES_A_CONCEPT = 220


def memory_needed(settings: Settings, language: Language, threads: int) -> float:
    """An estimate in bytes, for the population at its first size."""
    size = network_size(settings)
    concepts = int(language.compound_counts(settings.concepts, None).sum())
    row = 8 * row_width(language)
    state = 4 * concepts + BYTES_AN_AGENT + 3 * row + threads * _BYTES_A_THREAD_AND_SPEAKER
    edges = 0 if settings.network == "complete" else size * (settings.degree or DEFAULT_DEGREE) / 2
    interval = speaker_interval(settings, language, size)
    rows = (2 + len(settings.groups)) * settings.generations / settings.collect_every
    rows += size * (2 + settings.generations // interval) if interval else 0
    # Turning sums into tables copies them.
    records = 3 * row * rows
    state += 4 * concepts * ("lexicon_turnover" in settings.measures)
    if settings.word_histories:
        # A coinage is recorded if it wins: half do, and far fewer where apt words are established.
        winners = settings.coinages_in_all(size) * (0.05 if settings.aptness else 0.5)
        records += winners * settings.generations * (BYTES_A_WORD + BYTES_A_CHANGE)
    return size * state + edges * _BYTES_AN_EDGE + _BYTES_A_CONCEPT * concepts + records


def require_room(settings: Settings, language: Language, threads: int) -> None:
    job = f"A run of {network_size(settings):,} speakers for {settings.generations:,} generations"
    job += " with word histories" * settings.word_histories
    require_memory(memory_needed(settings, language, threads), job)
