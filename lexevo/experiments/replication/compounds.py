"""Sections 2 and 3, and the poster: the Monte Carlo tests on real compounds."""

from lexevo.experiments.replication.claims import Claim, deficit, same_ratio
from lexevo.phonotactics.leaks.results import MonteCarloResult

_SEPP_OBSERVED, _SEPP_EXPECTED = 118, 152.1
# The article gives no expected count for CELEX, so Sepp's list sets the size of an English deficit.
_ENGLISH_RATIO = _SEPP_OBSERVED / _SEPP_EXPECTED
_NAVAJO_RATIO = 29 / 46.0


def check_english(test: MonteCarloResult) -> list[Claim]:
    paper = "CELEX: 141 of 4,758, p < 0.001"
    claims = [
        deficit("Figure 3: compounds avoid geminates", paper, test, ratio=_ENGLISH_RATIO),
        same_ratio(
            "Figure 5: observed / expected is as in Sepp's list (118 / 152.1)",
            _SEPP_OBSERVED,
            _SEPP_EXPECTED,
            test,
        ),
    ]
    if test.within:
        claims.append(deficit("Morphemes avoid geminates", "none occur", test.within, ratio=0))
    return claims


def check_spellings(test: MonteCarloResult) -> list[Claim]:
    claims = {
        "solid": ("Solid compounds avoid geminates", True),
        "hyphen": ("Hyphenated compounds do not avoid geminates", False),
        "space": ("Spaced compounds do not avoid geminates", False),
    }
    return [
        deficit(
            claim,
            "a deficit" if found else "no deficit",
            test.groups[spelling],
            ratio=_ENGLISH_RATIO,
            found=found,
        )
        for spelling, (claim, found) in claims.items()
    ]


def check_navajo(test: MonteCarloResult) -> list[Claim]:
    paper = "29 of 97, expected 46.0, p < 0.001"
    return [deficit("Compounds avoid disagreeing sibilants", paper, test, ratio=_NAVAJO_RATIO)]


def check_turkish(test: MonteCarloResult) -> list[Claim]:
    return [deficit("Compounds avoid disagreeing vowels", "a deficit", test, ratio=None)]
