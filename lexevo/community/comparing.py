"""Compare everyone's words. All counts are whole numbers, so threads cannot change a result."""

import numpy as np

from lexevo.community.block import Block
from lexevo.community.networks import Network
from lexevo.compiling import compiled, compiled_inner, signed
from lexevo.threads import in_shares

_TURNED_AT_ONCE = 32


def disputed_concepts(block: Block, threads: int) -> np.ndarray:
    """The concepts for which more than one word is in use."""
    words, size = block.words, block.facts["size"].item()
    disputed = np.empty(len(words), np.bool_)

    def work(start: int, stop: int) -> None:
        _mark_disputed(words, size, start, stop, disputed)

    in_shares(work, len(words), threads=threads, nanoseconds=len(words) * size / 20)
    return disputed.nonzero()[0]


@compiled_inner
def _differs(row: np.ndarray, start: int, length: int, word: np.uint32) -> bool:
    difference = np.uint32(0)
    for i in range(length):
        difference = np.uint32(difference | (row[np.uint64(start + i)] ^ word))
    return bool(difference)


@compiled_inner
def _mark_disputed(
    words: np.ndarray, size: int, first: int, last: int, disputed: np.ndarray
) -> None:
    for concept in range(first, last):
        row, start, differs = words[concept], 0, False
        while start < size and not differs:
            differs = _differs(row, start, min(256, size - start), row[0])
            start += 256
        disputed[concept] = differs


def count_sharers(
    words: np.ndarray, disputed: np.ndarray, groups: np.ndarray, sizes: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """Two sums over concepts: for each speaker, the members of its group who hold its word, itself
    included, and for each group, whether all its members hold one word."""

    def work(start: int, stop: int) -> np.ndarray:
        sums = np.zeros(len(groups) + len(sizes), np.int64)
        table = np.zeros((2 ** (2 * len(groups)).bit_length(), 2), np.int64)
        scratch = np.empty((2, len(groups) + 1), np.uint32)
        _count_sharers(words, disputed[start:stop], groups, sizes, table, scratch, sums)
        return sums

    cost = len(disputed) * len(groups) / 2
    sums = np.add.reduce(in_shares(work, len(disputed), threads=threads, nanoseconds=cost))
    agreed = len(words) - len(disputed)
    return sums[: len(groups)] + agreed * sizes[groups], sums[len(groups) :] + agreed


@compiled_inner
def _find_dissenters(row: np.ndarray, dissenters: np.ndarray) -> int:
    """List those who lack a common word. Counting only them makes near agreement cheap."""
    size, found = len(row), np.uint64(0)
    common = row[0] if row[0] == row[size // 3] else row[2 * size // 3]
    for start in range(0, size, 64):
        length = min(64, size - start)
        if length < 64 or _differs(row, start, 64, common):
            for speaker in range(np.uint64(start), np.uint64(start + length)):
                dissenters[found] = speaker
                found += np.uint64(row[np.uint64(speaker)] != common)
    return signed(found)


@compiled
def _count_sharers(
    words: np.ndarray,
    concepts: np.ndarray,
    groups: np.ndarray,
    sizes: np.ndarray,
    table: np.ndarray,
    scratch: np.ndarray,
    sums: np.ndarray,
) -> None:
    dissenters, slots, wrap = scratch[0], scratch[1], np.uint64(len(table) - 1)
    conformists, all_conformists = np.empty(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
    largest_faction = np.empty(len(sizes), np.int64)
    for concept in concepts:
        row = words[concept, : len(groups)]
        found = _find_dissenters(row, dissenters)
        for group in range(len(sizes)):
            conformists[group], largest_faction[group] = sizes[group], 0
        # Count each pair of a word and a group in a hash table.
        for i in range(found):
            group = groups[dissenters[i]]
            key = signed(row[dissenters[i]]) | signed(group) << 32
            slot = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & wrap
            while table[slot, 0] != key and table[slot, 1]:
                slot = (slot + np.uint64(1)) & wrap
            table[slot, 0] = key
            table[slot, 1] += 1
            slots[i] = slot
            conformists[group] -= 1
        for i in range(found):
            group, faction = groups[dissenters[i]], table[slots[i], 1]
            sums[dissenters[i]] += faction - conformists[group]
            if faction == sizes[group]:
                largest_faction[group] = faction
        for i in range(found):
            table[slots[i], 1] = 0
        for group in range(len(sizes)):
            all_conformists[group] += conformists[group]
            sums[len(groups) + group] += (
                max(conformists[group], largest_faction[group]) == sizes[group]
            )
    for speaker in range(len(groups)):
        sums[speaker] += all_conformists[groups[speaker]]


def count_disagreements(
    words: np.ndarray, disputed: np.ndarray, network: Network, threads: int
) -> np.ndarray:
    """For each speaker, summed over its edges, the concepts on which the two ends differ."""
    size, sources, targets = network.size, network.sources, network.targets

    def work(start: int, stop: int) -> np.ndarray:
        sums, turned = np.zeros(size, np.int64), np.empty((size, _TURNED_AT_ONCE), np.uint32)
        _count_disagreements(words, disputed[start:stop], sources, targets, turned, sums)
        return sums

    cost = len(disputed) * (size / 3 + len(sources) / 12)
    return np.add.reduce(in_shares(work, len(disputed), threads=threads, nanoseconds=cost))


@compiled_inner
def _count_disagreements(
    words: np.ndarray,
    concepts: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    turned: np.ndarray,
    sums: np.ndarray,
) -> None:
    # Turning some concepts on their side lets one edge compare them all in a few instructions.
    size = len(sums)
    for first in range(0, len(concepts), _TURNED_AT_ONCE):
        for start in range(0, size, 128):
            for column in range(_TURNED_AT_ONCE):
                present = first + column < len(concepts)
                row = words[concepts[first + column if present else first]]
                for i in range(np.uint64(start), np.uint64(min(start + 128, size))):
                    turned[np.uint64(i), column] = row[np.uint64(i)] if present else np.uint32(0)
        for edge in range(len(sources)):
            one, other, differing = np.uint32(sources[edge]), np.uint32(targets[edge]), np.int32(0)
            for column in range(turned.shape[1]):
                differing = np.int32(differing + (turned[one, column] != turned[other, column]))
            sums[one] += differing
            sums[other] += differing
