from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import lexevo
from lexevo import InputError
from lexevo.phonology.cuts import CutCounts, count_at_cuts, find_cuts
from lexevo.phonology.matching import Matcher
from lexevo.phonology.notation import Constraint, Inventory
from lexevo.phonology.wordlists import read_compounds, read_words
from lexevo.phonotactics.leaks.shuffling import draw_totals
from tests.phonology.test_montecarlo import assert_drawn_from


def matches(notation, word, tier="[]", features="ipa"):
    inventory = Inventory.load(features).covering([word])
    terms = inventory.terms(Constraint(notation, tier))
    return Matcher(terms, len(inventory.symbols), 1).violations([inventory.encode(word)])[0, 0]


@pytest.mark.parametrize(
    ("notation", "tier", "word", "count"),
    [
        ("*[-syl][=1]", "[]", "t t a a k kʰ", 2),
        ("*[-syl][==1]", "[]", "t t a a k kʰ", 1),
        ("*[][=1]", "[]", "aɪ aʊ + + n n̩", 0),
        ("*[-syl][+mb][=1]", "[]", "t t + t k + t", 1),
        ("*[+cg][=1]", "[+cg]", "kʼ a kʼ a tʼ", 1),
        ("*[+syl][≠1 back]", "[+syl]", "a t o i e u", 2),
        ("*[+syl][+round,!=1 back]", "[+syl]", "a t o i e u", 1),
        ("*[+nas][-son,=1 lab cor]", "[]", "m p n p n t", 2),
        ("*[+syl][+syl]", "[+syl] [+mb]", "a t a + a", 1),
        ("*{a}", "[]", "á à ˈa aː", 3),
        ("*{á}", "[]", "á à a t a ˦", 2),
        ("*[+stress][+stress]", "[+syl]", "ˈt a ˌ t a t a", 1),
        ("*[+rising] | [+lotone]", "[]", "ǎ â à m a n ²¹⁴", 3),
    ],
)
def test_identities_stress_and_tone(notation, tier, word, count):
    assert matches(notation, word, tier) == count


def test_arpabet_stress_counts_only_where_it_is_named():
    word = "B AH1 T AH0 AH2 AH"
    counts = [matches(c, word, features="arpabet") for c in ("{AH0}", "{AH}", "[+stress]")]
    assert counts == [1, 4, 2]
    inventory = Inventory.load("arpabet").covering([word])
    blind = inventory.as_seen_by([Constraint("*{AH}")])
    assert (blind.symbols, blind.encode(word)) == (("AH", "B", "T"), [1, 0, 2, 0, 0, 0])
    assert inventory.as_seen_by([Constraint("*{B}{B}", "[+stress]")]).symbols == inventory.symbols


def test_the_feature_table_agrees_with_the_classes():
    inventory = Inventory.load("ipa").covering(["p ˈá + ʃ ŋ"])
    for name, column in zip(inventory.feature_names, inventory.feature_table.T, strict=True):
        for sign, value in (("+", 1), ("-", -1)):
            assert set(np.flatnonzero(column == value)) == inventory.members(f"[{sign}{name}]")


@pytest.mark.parametrize("notation", ["*[=1]", "*[+syl][=2]", "*[+syl][^=1]", "*[+syl][=1 bak]"])
def test_wrong_identities(notation):
    with pytest.raises(InputError):
        matches(notation, "a a")


CLASSES = {"[-syl]": "ptn", "[+syl]": "ai", "{p a}": "pa", "[^+nas]": "ptai", "[+wb]": "#"}
CLASSES["[]"] = "ptnai#"
TIERS = {"[]": "ptnai", "[-syl]": "ptn", "{a i n}": "ain"}
members = st.text("ptnai", min_size=1, max_size=4)
sequences = st.lists(st.sampled_from(list(CLASSES)), min_size=2, max_size=3)


def straddling(sequence, identity, left, right):
    """Slide the sequence along the word, one place at a time."""
    word, size, total = f"#{left}{right}#", len(sequence), 0
    for start in range(len(word) - size + 1):
        window = word[start : start + size]
        fits = all(s in CLASSES[name] for s, name in zip(window, sequence, strict=True))
        if identity:
            fits = window[0] == window[-1] != "#" and all(
                s in CLASSES[name] for s, name in zip(window[:-1], sequence, strict=False)
            )
        total += fits and start < len(left) + 1 < start + size
    return total


@given(
    st.lists(st.tuples(members, members), min_size=1, max_size=5),
    sequences,
    st.sampled_from(list(TIERS)),
    st.booleans(),
)
def test_counts_at_cuts_are_those_of_a_sliding_window(pairs, sequence, tier, identity):
    constraint = Constraint("".join([*sequence[:-1], "[=1]" if identity else sequence[-1]]), tier)
    on_tier = [
        ["".join(s for s in member if s in TIERS[tier]) for member in pair] for pair in pairs
    ]
    compounds = read_compounds([" ".join(f"{a}+{b}") for a, b in pairs])
    (found,) = count_at_cuts(compounds, [constraint])
    every = [[straddling(sequence, identity, a, b) for _, b in on_tier] for a, _ in on_tier]
    assert found.table[np.ix_(found.left, found.right)].tolist() == every
    assert found.expected == pytest.approx(np.sum(every) / len(pairs))

    (found,) = count_at_cuts(read_words([" ".join(a + b) for a, b in pairs]), [constraint])
    assert found.counts.tolist() == [
        straddling(sequence, identity, word[:cut], word[cut:])
        for word in map("".join, on_tier)
        for cut in range(1, len(word))
    ]


def test_a_named_boundary_is_the_cut():
    constraint = Constraint("*[-syl][+mb][=1]")
    compounds = read_compounds(["a t + t a", "a t t + a"])
    assert find_cuts(compounds).count(constraint).counts.tolist() == [1, 0]
    within = find_cuts(read_words(["t t + t t"]))
    assert within.count(constraint).counts.tolist() == [0, 0]
    assert within.count(Constraint("*[-syl][=1]")).counts.tolist() == [1, 1]


def test_a_ban_puts_the_boundary_at_its_slash_and_a_constraint_anywhere():
    words = ["a n d + b a", "a t + b r a", "a n d + b r a", "a t + b a"]
    found = lexevo.montecarlo(
        words,
        ["ban: [-syl][-syl] / [-syl]", "ban: [-syl] [-syl] / [-syl]", "*[-syl][-syl][-syl]"],
        seed=1,
    )
    assert [(each.observed, len(each.violating)) for each in found.values()] == [
        (2, 2), (4, 4), (4, 3)
    ]  # fmt: skip


@pytest.mark.parametrize("padding", [0, 200])
def test_any_table_of_counts_has_the_null_of_full_enumeration(padding):
    """Without padding the words themselves are shuffled, and with it their types."""
    table = np.array([[2, 1, 0], [0, 1, 1], [0, 0, 0]], np.int16)
    left, right = np.array([0, 0, 1, 1] + [2] * (2 + padding)), np.array([0, 0, 1, 1, 1, 2])
    right = np.repeat(right, 1 + padding // 6)
    left = left[: len(right)]
    null = draw_totals(CutCounts(left, right, table), 40_000, np.random.default_rng(1))
    chances = {}
    for taken in product(range(3), repeat=4):
        pool, chance = np.bincount(right), 1.0
        for kind in taken:
            chance *= max(pool[kind], 0) / pool.sum()
            pool[kind] -= 1
        total = int(table[left[:4], list(taken)].sum())
        chances[total] = chances.get(total, 0) + chance
    values = sorted(chances)
    assert_drawn_from(null, values, [chances[value] for value in values])


def test_drawing_types_agrees_with_shuffling_the_words():
    rng = np.random.default_rng(1)
    table = np.array([[2, 1, 0], [1, 1, 0], [2, 0, 1]], np.int16)
    left, right = rng.integers(3, size=(2, 120))
    plain = table[left, rng.permuted(np.tile(right, (20_000, 1)), axis=1)].sum(axis=1)
    null = draw_totals(CutCounts(left, right, table), 20_000, rng)
    assert stats.ks_2samp(null, plain).pvalue > 1e-4


def test_a_language_takes_a_constraint_of_three_segments(tmp_path):
    (tmp_path / "own.toml").write_text(
        'compounds = "english"\nmonomorphemes = "english"\n'
        '[patterns]\ncluster = "*[-syl][-syl][-syl]"\ndouble = "*[-syl][=1]"\n'
    )
    language = lexevo.load_language(tmp_path / "own.toml")
    test = lexevo.montecarlo("english", "*[-syl][-syl][-syl]", draws=1)
    assert language.attested.observed == len(test.violating) < test.observed
    assert language.attested.ratio == pytest.approx(language.attested_rate / language.chance_rate)


def test_six_constraints_on_the_reference_english_lists(shared_data):
    voiced, voiceless = "{B D G V DH Z ZH JH}", "{P T K F TH S SH CH}"
    notations = ["[-syl][=1]", "[+sibilant][+sibilant]", voiced + voiceless, voiceless + voiced]
    constraints = list(map(Constraint, [*notations, "{P T K B D G}[+nas]", "[+syl][+syl]"]))
    compounds = read_compounds(shared_data / "compounds/en_wordnet_compounds.tsv")
    words = read_words(shared_data / "compounds/en_wordnet_monomorphemes.tsv")
    across, within = count_at_cuts(compounds, constraints), count_at_cuts(words, constraints)
    assert len(within[0].left) == 14_237
    assert [each.observed for each in within] == [0, 2, 9, 7, 23, 410]
    assert [each.observed for each in across] == [501, 251, 1007, 1089, 375, 337]
    ratios = [round(each.observed / each.expected, 3) for each in across]
    assert ratios == [0.758, 0.723, 0.971, 0.932, 0.927, 0.852]
