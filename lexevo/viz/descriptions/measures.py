"""What each measure means."""

from lexevo.languages.phonologies.language import SHUFFLE_RATIO
from lexevo.viz.descriptions.languages import Terms

_MEANINGS = {
    "violation_rate": "The violation rate is the share of a speaker's compounds that {predicate}.",
    "observed_expected": "Observed / expected is the violation rate divided by the rate that "
    "chance would give. At 1 there is no bias, and below 1 {plural} are avoided.",
    "leak_slope": "The leak slope is how much of the penalty that a sequence has within morphemes "
    "also acts at the boundary of compounds, over all the patterns. At 0 nothing leaks, and at 1 "
    "the boundary makes no difference.",
    "constraints_held": "This is the mean number of constraints that a speaker has taken up.",
    "penalty": "The penalty is how much worse a grammar scores compounds that {predicate} than "
    "other compounds.",
    "leak": "The leak is how much rarer a grammar expects {plural} to be in compounds than they "
    "were in the words that it was learned from.",
    "weight": "A weight is the penalty that a constraint gives to each word that violates it. The "
    "higher a word's total, the less it is liked, so a negative weight is a reward.",
    "agreement": "Agreement is the chance that two linked speakers hold the same word for a "
    "concept.",
    "diversity": "Diversity is the chance that two speakers, drawn at random, hold different words "
    "for a concept.",
    "consensus": "Consensus is the share of concepts for which everyone holds the same word.",
    "fst": "F_ST is the share of the diversity in words that lies between groups, and not within "
    "them.",
    "age": "A speaker's age is the number of generations since its birth.",
    "members": "This is the number of speakers present.",
    "word_age": "A word's age is the number of generations since it was coined.",
    "word_aptness": "A word's aptness is how well it suits its meaning.",
    "lexicon_turnover": "Turnover is the share of a speaker's words replaced in one generation.",
    "extinct": "A run is extinct if {plural} have all but vanished from its compounds.",
    "fixed": "A run is fixed if nearly all its compounds {predicate}.",
}
AGAINST_A_SHUFFLE = (
    "The attested value is against a shuffle of the real compounds' own members. The simulated one "
    "is the shuffle ratio, which is that same statistic in the simulated lexicon."
)
AGAINST_COINAGES = (
    "The attested value is against a shuffle of the real compounds' own members. The simulated one "
    "is against the coinages on offer, so it also falls when stems with an awkward edge become "
    "rare, and is usually further from 1. The report of a run with measures = shuffle_ratios "
    "compares like with like."
)


def describe_measure(name: str, terms: Terms) -> str:
    """A sentence or two on a built-in measure, or nothing for one of the user's own."""
    if (pattern := name.removeprefix("observed_expected_")) != name:
        return (
            f"This is the number of violations of “{pattern}” at the boundaries of compounds, "
            "divided by the number that chance would give."
        )
    if (pattern := name.removeprefix(SHUFFLE_RATIO)) != name:
        return (
            f"This is the number of violations of “{pattern}” at the boundaries of compounds, "
            "divided by the number that a shuffle of their own members would give."
        )
    if (constraint := name.removeprefix("has_")).startswith("*"):
        return f"This is the share of speakers who have taken up the constraint {constraint}."
    key = "weight" if name.startswith("weight_") else name
    return _MEANINGS.get(key, "").format(**terms._asdict())
