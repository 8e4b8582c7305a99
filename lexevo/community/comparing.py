"""Compare everyone's words. All counts are whole numbers, so threads cannot change a result."""

import numpy as np

from lexevo.community.block import Block
from lexevo.compiling import jit, jit_inline, signed
from lexevo.threads import in_shares

# The rows of a comparison. Each sums over the disputed concepts, for each speaker: those who hold
# its word, itself included; the same within its group; and its edges whose ends differ. The last
# has the number of those concepts, and then for each group those on which it agrees.
SHARERS, GROUP_SHARERS, DISAGREEMENTS, CONCEPTS = range(4)
_TURNED_AT_ONCE = 64
# Among so few speakers, comparing every pair is quicker than counting factions.
_FEW_SPEAKERS = 48


def disputed_concepts(block: Block, threads: int) -> np.ndarray:
    """The concepts for which more than one word is in use."""
    words, agreed, size = block.words, block.agreed, block.facts["size"].item()
    shares = in_shares(
        lambda first, last: _disputed_among(words, agreed, size, first, last),
        len(words),
        threads=threads,
        nanoseconds=(len(words) - np.count_nonzero(agreed)) * size / 40,
    )
    return shares[0] if len(shares) == 1 else np.concatenate(shares)


@jit_inline
def _differs(row: np.ndarray, start: int, length: int, word: np.uint32) -> bool:
    difference = np.uint32(0)
    for i in range(length):
        difference = np.uint32(difference | (row[np.uint64(start + i)] ^ word))
    return bool(difference)


@jit
def _disputed_among(
    words: np.ndarray, agreed: np.ndarray, size: int, first: int, last: int
) -> np.ndarray:
    """It also marks the concepts that turn out to be `agreed`, which are then not read again."""
    disputed, doubtful, found = np.empty(last - first + 1, np.int64), 0, 0
    for concept in range(first, last):
        disputed[doubtful] = concept
        doubtful += not agreed[concept]
    for i in range(doubtful):
        concept, start, differs = disputed[i], signed(0), False
        row = words[concept]
        while start < size and not differs:
            differs = _differs(row, start, min(256, size - start), row[0])
            start += 256
        disputed[found], agreed[concept] = concept, not differs
        found += differs
    return disputed[:found]


def compare(
    block: Block, groups: int, sources: np.ndarray, targets: np.ndarray, threads: int
) -> np.ndarray:
    """The rows named above, given the ends of each edge."""
    words, size = block.words, block.facts["size"].item()
    in_pairs = size <= _FEW_SPEAKERS and groups == 1

    def work(first: int, last: int) -> np.ndarray:
        concepts = _disputed_among(words, block.agreed, size, first, last)
        sums = np.zeros((4, max(size, groups) + 1), np.int64)
        sums[CONCEPTS, 0] = len(concepts)
        if in_pairs or len(sources):
            turned = np.empty((size, _TURNED_AT_ONCE), np.uint32)
            _compare_pairs(words, concepts, sources, targets, in_pairs, turned, sums)
        if not in_pairs:
            _count_sharers(words, concepts, block.traits[:size], groups, sums)
        return sums

    cost = len(words) * (size / 4 + len(sources) / 24)
    first, *others = in_shares(work, len(words), threads=threads, nanoseconds=cost)
    return sum(others, first)


@jit
def _compare_pairs(
    words: np.ndarray,
    concepts: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    all_pairs: bool,
    turned: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Count the disagreements along edges and, from `all_pairs`, the sharers."""
    size, sharers, disagreements = len(turned), sums[SHARERS], sums[DISAGREEMENTS]
    for start in range(0, len(concepts), _TURNED_AT_ONCE):
        _turn(words, concepts, start, turned)
        for edge in range(len(sources)):
            one, other = np.uint32(sources[edge]), np.uint32(targets[edge])
            _count_differences(turned, one, other, disagreements)
        for speaker in range(size * all_pairs):
            for earlier in range(speaker):
                _count_differences(turned, np.uint32(speaker), np.uint32(earlier), sharers)
    for speaker in range(size * all_pairs):
        sharers[speaker] = size * len(concepts) - sharers[speaker]


@jit
def _count_sharers(
    words: np.ndarray, concepts: np.ndarray, traits: np.ndarray, group_count: int, sums: np.ndarray
) -> None:
    size, slots = len(traits), 4
    while slots < 2 * size:
        slots *= 2
    groups, sizes = np.empty(size, np.uint32), np.zeros(group_count, np.int64)
    for speaker in range(size):
        groups[speaker] = traits[speaker].group
        sizes[groups[speaker]] += 1
    table, starts = np.zeros((slots, 2), np.int64), np.empty(size + 1, np.uint32)
    stretches = np.empty((size, 4), np.uint32)
    everyone, common = np.full(1, size), np.empty(group_count, np.int64)
    common_in_all, common_in_groups = np.zeros(1, np.int64), np.zeros(group_count, np.int64)
    for concept in concepts:
        row = words[concept, :size]
        runs = _find_runs(row, starts)
        for by_group in range(1 + (group_count > 1)):
            _count_factions(
                row,
                starts[: runs + 1],
                groups,
                sizes if by_group else everyone,
                table,
                stretches,
                common,
                sums[SHARERS + by_group],
                common_in_groups if by_group else common_in_all,
                sums[CONCEPTS, 1 : 1 + group_count * by_group],
            )
    overall = within = 0
    for speaker in range(size):
        overall, within = overall + sums[SHARERS, speaker], within + sums[GROUP_SHARERS, speaker]
        sums[SHARERS, speaker] = overall + common_in_all[0]
        sums[GROUP_SHARERS, speaker] = within + common_in_groups[groups[speaker]]


@jit_inline
def _find_runs(row: np.ndarray, starts: np.ndarray) -> int:
    """List where each run of speakers with one word starts, and the end. Gives their number."""
    starts[0], found = 0, np.uint64(1)
    for start in range(1, len(row), 64):
        length = min(64, len(row) - start)
        if length < 64 or _differs(row, start, 64, row[start - 1]):
            for speaker in range(np.uint64(start), np.uint64(start + length)):
                starts[found] = speaker
                found += np.uint64(row[speaker] != row[speaker - np.uint64(1)])
    starts[found] = len(row)
    return signed(found)


@jit_inline
def _count_factions(
    row: np.ndarray,
    starts: np.ndarray,
    groups: np.ndarray,
    sizes: np.ndarray,
    table: np.ndarray,
    stretches: np.ndarray,
    common: np.ndarray,
    steps: np.ndarray,
    common_totals: np.ndarray,
    agreed: np.ndarray,
) -> None:
    """Count who shares each speaker's word, within groups of these `sizes`, or among all.

    Only those who lack a common word are counted one by one, which makes near agreement cheap.
    `common_totals` gains the holders of that word in each group. The running sum of `steps` gains
    what the others' factions differ from that by.
    """
    size, wrap, by_group, count = len(row), np.uint64(len(table) - 1), len(sizes) > 1, 0
    common_word = row[0] if row[0] == row[size // 3] else row[2 * size // 3]
    for group in range(len(sizes)):
        common[group] = sizes[group]
    for run in range(len(starts) - 1):
        start, word = signed(starts[run]), row[starts[run]]
        while word != common_word and start < starts[run + 1]:
            end = start + 1 if by_group else signed(starts[run + 1])
            group = signed(groups[start]) * by_group
            key = signed(word) | group << 32
            slot = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & wrap
            while table[slot, 0] != key and table[slot, 1]:
                slot = (slot + np.uint64(1)) & wrap
            table[slot, 0] = key
            table[slot, 1] += end - start
            common[group] -= end - start
            stretch = stretches[count]
            stretch[0], stretch[1], stretch[2], stretch[3] = start, end, group, slot
            start, count = end, count + 1
    for i in range(count):
        difference = table[stretches[i, 3], 1] - common[stretches[i, 2]]
        steps[stretches[i, 0]] += difference
        steps[stretches[i, 1]] -= difference
    for i in range(count):
        if by_group:
            agreed[stretches[i, 2]] += table[stretches[i, 3], 1] == sizes[stretches[i, 2]]
        table[stretches[i, 3], 1] = 0
    for group in range(len(sizes)):
        common_totals[group] += common[group]
        if by_group:
            agreed[group] += common[group] == sizes[group]


@jit_inline
def _turn(words: np.ndarray, concepts: np.ndarray, first: int, turned: np.ndarray) -> None:
    """Give each speaker a row of its words for some concepts, so that two speakers are compared
    on all of them in a few instructions."""
    size = len(turned)
    for start in range(0, size, 128):
        for column in range(_TURNED_AT_ONCE):
            present = first + column < len(concepts)
            row = words[concepts[first + column * present]]
            for i in range(np.uint64(start), np.uint64(min(start + 128, size))):
                turned[np.uint64(i), column] = row[np.uint64(i)] if present else np.uint32(0)


@jit_inline
def _count_differences(
    turned: np.ndarray, one: np.uint32, other: np.uint32, sums: np.ndarray
) -> None:
    differing = np.int32(0)
    for column in range(turned.shape[1]):
        differing = np.int32(differing + (turned[one, column] != turned[other, column]))
    sums[one] += differing
    sums[other] += differing
