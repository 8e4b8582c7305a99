"""`induce`, from a user's files and options to a grammar."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any

from lexevo.errors import InputError
from lexevo.files.reading import FilePath
from lexevo.phonology.notation import Constraint
from lexevo.phonotactics.corpus import longest_possible
from lexevo.phonotactics.grammar_files import Constraints, read_constraints, read_tiers
from lexevo.phonotactics.induction.result import Induction
from lexevo.phonotactics.induction.selection import Listener
from lexevo.phonotactics.induction.settings import InductionSettings
from lexevo.phonotactics.words import Words, encode_words
from lexevo.validation import validate

MAX_SEGMENTS = 150
MAX_WORDS = 2_000_000


def induce(
    words: Words,
    *,
    features: Any = None,
    tiers: FilePath | Sequence[str] | Mapping[str, str] = "auto",
    start: Constraints = (),
    max_constraints: int | None = None,
    min_gain: float | None = None,
    max_tiers: int | None = None,
    exceptionless: bool = False,
    sigma: float | None = None,
    max_length: int | None = None,
    progress: Callable[[Constraint, float], None] | None = None,
    **reading: Any,
) -> Induction:
    """Find the phonotactic constraints of a word list, with their tiers and weights.

    The same words always give the same grammar. Ctrl-C ends the search with the grammar so far.

    Args:
        words: A file, a list of words, a mapping from words to frequencies, or a word list that
            `read_words` or `read_monomorphemes` gave.
        features: A feature table, `"ipa"` or `"arpabet"`. The last two need not be named.
        tiers: `"auto"` to find them, `"none"`, a projections file, or classes such as `["[+syl]"]`.
        start: Constraints that the grammar must have, as a file or a list.
        max_constraints: The most constraints that the grammar may have.
        min_gain: What a constraint must add to the log-likelihood, above the cost of naming it.
        max_tiers: The most tiers to find.
        exceptionless: Take every sequence that is never violated before any that is.
        sigma: The standard deviation of the prior on weights.
        max_length: The length of the longest possible word, if not that of the longest given.
        progress: Called with each constraint and its gain, as it is found.
        reading: `orthography`, `dictionary` and the other options of `read_words`.

    >>> result = induce("invented.txt")
    >>> result.tiers
    {'[+syl]': ['e', 'i', 'o', 'u']}
    >>> result.grammar.score(["p i t e", "p i t o"])
    """
    listed = encode_words(words, features, counted=True, **reading)
    if len(listed.inventory.symbols) > MAX_SEGMENTS or len(listed.words) > MAX_WORDS:
        raise InputError(
            f"Induction takes up to {MAX_SEGMENTS} segments and {MAX_WORDS:,} words, not "
            f"{len(listed.inventory.symbols):,} and {len(listed.words):,}."
        )
    longest = longest_possible(listed, max_length)
    named = _named_tiers(tiers)
    if max_tiers is not None and tiers != "auto":
        raise InputError("max_tiers limits the tiers that are found, so it needs tiers = auto.")
    given = read_constraints(start, listed.inventory, named)[0]
    options = {
        "max_constraints": max_constraints, "min_gain": min_gain, "max_tiers": max_tiers,
        "exceptionless": exceptionless, "sigma": sigma, "start": given,
        "tiers": None if tiers == "auto" else list(named.values())[1:],
    }  # fmt: skip
    settings = validate(InductionSettings, {k: v for k, v in options.items() if v is not None})
    with _noticing_ctrl_c() as interrupted:
        listener = Listener(progress or Listener().found, interrupted.is_set)
        return Induction.from_words(listed, settings, longest, listener)


def _named_tiers(tiers: FilePath | Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    if tiers in ("auto", "none"):
        return read_tiers(None)
    if isinstance(tiers, str) and tiers.startswith(("[", "{")):
        tiers = [tiers]
    if isinstance(tiers, str | PathLike | Mapping):
        return read_tiers(tiers)
    return read_tiers({tier: tier for tier in tiers})


@contextmanager
def _noticing_ctrl_c() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event. A second one acts as it usually does."""
    noticed = threading.Event()
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield noticed
        return
    wakeup = signal.set_wakeup_fd(-1)

    def restore() -> None:
        signal.signal(signal.SIGINT, usual)
        signal.set_wakeup_fd(wakeup)

    def notice(*_: object) -> None:
        noticed.set()
        restore()

    signal.signal(signal.SIGINT, notice)
    try:
        yield noticed
    finally:
        restore()
