"""Counts over everyone's words. All are whole numbers, so threads cannot change a result."""

import numpy as np

from lexevo.compiling import compiled, compiled_inner, signed
from lexevo.threads import in_shares

_BLOCK = 32


def count_classes(
    words: np.ndarray, tokens: np.ndarray, compound: np.ndarray, class_bits: int, threads: int
) -> np.ndarray:
    """Classes × speakers: the summed `tokens` of the concepts for which a speaker holds a class."""
    counts = np.zeros((len(compound), words.shape[1]), np.int32)

    def work(start: int, stop: int) -> None:
        _count_classes(words, tokens, compound, 2**class_bits - 1, start, stop, counts)

    in_shares(work, words.shape[1], threads=threads, nanoseconds=words.size * len(compound) / 24)
    return counts


@compiled_inner
def _count_classes(
    words: np.ndarray,
    tokens: np.ndarray,
    compound: np.ndarray,
    class_mask: int,
    start: int,
    stop: int,
    counts: np.ndarray,
) -> None:
    mask = np.uint32(class_mask)
    if stop - start < 16:
        for speaker in range(start, stop):
            for concept in range(len(words)):
                counts[words[concept, np.uint64(speaker)] & mask, np.uint64(speaker)] += tokens[
                    concept
                ]
        return
    for concept in range(len(words)):
        row, weight = words[concept, start:stop], tokens[concept]
        for number in range(len(compound)):
            if compound[number]:
                total, wanted = counts[number, start:stop], np.uint32(number)
                for i in range(len(row)):
                    total[i] += weight if np.uint32(row[i] & mask) == wanted else np.int32(0)


def disputed_concepts(words: np.ndarray, threads: int) -> np.ndarray:
    """The concepts for which more than one word is in use."""
    disputed = np.zeros(len(words), np.bool_)

    def work(start: int, stop: int) -> None:
        _mark_disputed(words[start:stop], disputed[start:stop])

    in_shares(work, len(words), threads=threads, nanoseconds=words.size / 20)
    return disputed.nonzero()[0]


@compiled_inner
def _differs(row: np.ndarray, start: int, length: int, word: np.uint32) -> bool:
    difference = np.uint32(0)
    for i in range(length):
        difference = np.uint32(difference | (row[np.uint64(start + i)] ^ word))
    return bool(difference)


@compiled_inner
def _mark_disputed(words: np.ndarray, disputed: np.ndarray) -> None:
    size = words.shape[1]
    for concept in range(len(words)):
        row = words[concept]
        for start in range(0, size, 256):
            if _differs(row, start, min(256, size - start), row[0]):
                disputed[concept] = True
                break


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
        row = words[concept]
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
    words: np.ndarray, disputed: np.ndarray, sources: np.ndarray, targets: np.ndarray, threads: int
) -> np.ndarray:
    """For each speaker, summed over its edges, the concepts on which the two ends differ."""
    size = words.shape[1]

    def work(start: int, stop: int) -> np.ndarray:
        sums, block = np.zeros(size, np.int64), np.empty((size, _BLOCK), np.uint32)
        _count_disagreements(words, disputed[start:stop], sources, targets, block, sums)
        return sums

    cost = len(disputed) * (size / 3 + len(sources) / 12)
    return np.add.reduce(in_shares(work, len(disputed), threads=threads, nanoseconds=cost))


@compiled_inner
def _count_disagreements(
    words: np.ndarray,
    concepts: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    block: np.ndarray,
    sums: np.ndarray,
) -> None:
    # Turning a block of concepts on its side lets one edge compare them all in a few instructions.
    size = words.shape[1]
    for first in range(0, len(concepts), _BLOCK):
        for start in range(0, size, 128):
            for column in range(_BLOCK):
                present = first + column < len(concepts)
                row = words[concepts[first + column if present else first]]
                for i in range(np.uint64(start), np.uint64(min(start + 128, size))):
                    block[np.uint64(i), column] = row[np.uint64(i)] if present else np.uint32(0)
        for edge in range(len(sources)):
            one, other, differing = np.uint32(sources[edge]), np.uint32(targets[edge]), np.int32(0)
            for column in range(block.shape[1]):
                differing = np.int32(differing + (block[one, column] != block[other, column]))
            sums[one] += differing
            sums[other] += differing
