"""Does the deficit at compound boundaries follow the restriction within stems, across languages?

    python -m analysis.leak_survey FOLDER... [--out results/survey]
    python -m analysis.leak_survey --from-packages FOLDER

A folder holds NAME/compounds.tsv with NAME/monomorphemes.tsv, or NAME_compounds.tsv with
NAME_monomorphemes.tsv. `--from-packages` first builds lists there, by `build_survey_lists.py`.

The analysis was fixed before it was first run on any of the lists:

1. Each list gets `discover` with its defaults and seed 1. The prediction is a slope above 0,
   tested by its shuffles, with Holm's correction over the lists. The slope is fitted again
   without the geminates' cells.
2. Geminates are tested in each list, and harmony where LANGUAGES names it, with Holm's correction
   over all of these tests. Stems restrict a pattern if its interval within morphemes is below 1.
   A test agrees with the prediction if stems restrict the pattern and the boundary has a deficit.
   It is contrary if there is a deficit without a restriction, or a restriction and an interval at
   the boundary that excludes a deficit of 5%. Otherwise it is undecided, or neither.
3. Within each list, constraints with 20 or more expected violations in both domains give a rank
   correlation between their two O/E. Constraints overlap, so it gets no p-value.
4. Across languages, each represented by its largest list, the geminates' two O/E give a rank
   correlation. Related languages are not independent, so the one test across languages is a sign
   test on the families' mean slopes.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

import lexevo
from analysis.build_survey_lists import build
from analysis.presenting import markdown, save
from lexevo.files.writing import check_free
from lexevo.phonotactics.leaks.comparisons import LEVEL, adjusted_by_holm
from lexevo.phonotactics.leaks.results import p_text, ratio_texts
from lexevo.phonotactics.leaks.samples import Sample
from lexevo.phonotactics.leaks.slope import fit_slope, penalties
from lexevo.phonotactics.leaks.straddling import boundary_counts, with_long_consonants_doubled
from lexevo.viz import look

SEED, LEAST_EXPECTED, SMALL_DEFICIT = 1, 20, 0.05


class Language(NamedTuple):
    name: str
    family: str
    harmony: str = ""
    define: tuple[str, ...] = ()


# eSpeak writes some Finnish i as ɪ, and a diphthong as one symbol, which hides half from harmony.
_DIPHTHONGS = "ai au ei eu ey ie iu iy oi ou ui uo yi yø æi æy øi øy"
_FINNISH = ("ɪ=i", "ɪː=iː", *(f"{each}={' '.join(each)}" for each in _DIPHTHONGS.split()))
LANGUAGES = {
    ("en", "eng"): Language("English", "Germanic"),
    ("da", "dan"): Language("Danish", "Germanic"),
    ("de", "deu"): Language("German", "Germanic"),
    ("nl", "nld"): Language("Dutch", "Germanic"),
    ("sv", "swe"): Language("Swedish", "Germanic"),
    ("fi", "fin"): Language("Finnish", "Uralic", "finnish", _FINNISH),
    ("hu", "hun"): Language("Hungarian", "Uralic", "hungarian"),
    ("tr", "tur"): Language("Turkish", "Turkic", "turkish"),
    ("nv", "nav"): Language("Navajo", "Athabaskan", "sibilant-harmony"),
}


def language_of(name):
    """By the code before any underscore. An unknown language has the family "unknown"."""
    known = (each for codes, each in LANGUAGES.items() if name.partition("_")[0] in codes)
    return next(known, Language(name, "unknown"))


def lists_in(folders):
    found = {}
    for folder in folders:
        for path in sorted([*folder.glob("*/compounds.tsv"), *folder.glob("*_compounds.tsv")]):
            name = path.name.removesuffix("compounds.tsv").rstrip("_") or path.parent.name
            if name in found:
                raise lexevo.InputError(f"Two lists are named {name}.")
            found[name] = path, path.with_name(path.name.replace("compounds", "monomorphemes"))
    if not found:
        raise lexevo.InputError("No folder holds a list of compounds.")
    return found


def slope_without_geminates(compounds, grammar):
    (compounds,), _ = with_long_consonants_doubled(compounds)
    counts = boundary_counts(compounds, [*grammar.constraints, lexevo.Constraint("*[-syl][=1]")])
    weights = np.append(grammar.to_frame()["weight"], 0)
    geminate = penalties(counts, np.eye(len(weights))[-1]).table > 0
    penalty = penalties(counts, weights)._replace(included=~geminate)
    return fit_slope(penalty, Sample.of(compounds.first, compounds.second))


def study(name, paths, out, overwrite):
    """One list's row of slopes, and a row for each of its patterns."""
    language = language_of(name)
    reading = {"define": list(language.define) or None, "skip_unknown": True}
    compounds = lexevo.read_compounds(paths[0], **reading)
    stems = lexevo.read_monomorphemes(paths[1], **reading)
    about = {"list": name, "language": language.name, "family": language.family}
    patterns = [
        about | {"pattern": "geminates" if pattern == "geminate" else "harmony", "test": test}
        for pattern in filter(None, ["geminate", language.harmony])
        for test in [lexevo.montecarlo(compounds, pattern, monomorphemes=stems, seed=SEED)]
    ]
    result = lexevo.discover(compounds, stems, seed=SEED)
    lexevo.save_discovery(result, out / name, overwrite=overwrite)
    table, rest = result.to_frame(), slope_without_geminates(compounds, result.grammar)
    large = table[table[["expected", "within_expected"]].min(axis=1) >= LEAST_EXPECTED]
    return patterns, about | {
        "n": result.n,
        "slope": result.slope,
        "low": result.slope_low,
        "high": result.slope_high,
        "p": result.p,
        "without_geminates": rest.estimate if rest else np.nan,
        "without_low": rest.low if rest else np.nan,
        "without_high": rest.high if rest else np.nan,
        "tested": len(table),
        "leaks": len(result.leaks),
        "contrary": int((table["verdict"] == "contrary").sum()),
        "correlation": large["ratio"].corr(large["within_ratio"], method="spearman"),
    }


def judge(test, p_adjusted):
    restricted = test.within.ratio is not None and test.within.ratio_high < 1
    if p_adjusted <= LEVEL:
        return "agrees" if restricted else "contrary: no restriction in stems"
    if not restricted:
        return "neither"
    return "contrary: no deficit" if test.ratio_low > 1 - SMALL_DEFICIT else "undecided"


def pattern_table(patterns):
    adjusted = adjusted_by_holm([row["test"].p_lower for row in patterns])
    return pd.DataFrame(
        {
            "List": f"{row['language']}, `{row['list']}`",
            "Pattern": row["pattern"],
            "O/E in stems": "{} ({})".format(*ratio_texts(row["test"].within)),
            "Observed / expected": f"{row['test'].observed:,} / {row['test'].expected:,.1f}",
            "O/E at the boundary": "{} ({})".format(*ratio_texts(row["test"])),
            "Adjusted p": p_text(p),
            "Prediction": judge(row["test"], p),
        }
        for row, p in zip(patterns, adjusted, strict=True)
    ).sort_values("Pattern", kind="stable")


def slope_table(slopes):
    return pd.DataFrame(
        {
            "List": f"{row.language}, `{row.list}`",
            "Compounds": f"{row.n:,}",
            "Slope": f"{row.slope:.3f} ({row.low:.3f} to {row.high:.3f})",
            "Adjusted p": p_text(row.p_adjusted),
            "Without geminates": f"{row.without_geminates:.3f} "
            f"({row.without_low:.3f} to {row.without_high:.3f})",
            "Leak / contrary / tested": f"{row.leaks} / {row.contrary} / {row.tested}",
            "ρ": f"{row.correlation:.2f}",
        }
        for row in slopes.itertuples()
    )


def across_languages(slopes, patterns):
    largest = slopes.sort_values("n").drop_duplicates("language", keep="last")
    chosen = set(largest["list"])
    tests = [r["test"] for r in patterns if r["pattern"] == "geminates" and r["list"] in chosen]
    ratios = pd.DataFrame([(t.within.ratio, t.ratio) for t in tests], dtype=float).dropna()
    families = largest.groupby("family")["slope"].mean()
    sign = stats.binomtest(int((families > 0).sum()), len(families), alternative="greater")
    return (
        f"Geminates, O/E in stems against O/E at the boundary, over {len(ratios)} languages: "
        f"ρ = {ratios.corr('spearman').iloc[0, 1]:.2f}.\n"
        f"Mean slopes: {', '.join(f'{name} {slope:.3f}' for name, slope in families.items())}.\n"
        f"Above 0 in {sign.k} of {sign.n} families: p = {sign.pvalue:.3f} by a sign test."
    )


def figure(slopes, patterns):
    whole = Figure(figsize=(10, 4.6), layout="constrained")
    left, right = (look.styled(ax, grid="x") for ax in whole.subplots(1, 2))
    rows, entries = np.arange(len(slopes)), []
    for shift, color, label, columns in (
        (-0.15, look.VERMILION, "all pairs", ["slope", "low", "high"]),
        (0.15, look.BLUE, "no geminates", ["without_geminates", "without_low", "without_high"]),
    ):
        middle, low, high = slopes[columns].to_numpy().T
        left.hlines(rows + shift, low, high, color=color)
        entries.append((left.plot(middle, rows + shift, "o", color=color, ms=4)[0], label))
    left.axvline(0, color=look.INK, linewidth=0.8)
    look.name_ticks(left.yaxis, slopes["language"] + ", " + slopes["list"])
    left.invert_yaxis()
    look.legend(left, entries)
    look.label_axes(left, "Leak slope", "")

    entries = []
    for pattern, color in (("geminates", look.GREEN), ("harmony", look.ORANGE)):
        tests = {row["list"]: row["test"] for row in patterns if row["pattern"] == pattern}
        figures = [(t.within.ratio, t.ratio, t.ratio_low, t.ratio_high) for t in tests.values()]
        x, y, low, high = np.array(figures, float).reshape(-1, 4).T
        right.vlines(x, low, high, color=color, linewidth=0.9, alpha=0.6)
        entries.append((right.plot(x, y, "o", color=color, ms=4)[0], pattern))
        for name, *place in zip(tests, x, y, strict=True):
            if place[0] > 0.2:  # Lists with an outright ban lie too close together to be named.
                right.annotate(name, place, (4, -2), textcoords="offset points", **look.literal(7))
    right.axhline(1, color=look.INK, linewidth=0.8)
    look.legend(right, entries)
    look.label_axes(right, "O/E in stems", "O/E at the boundary")
    return whole


def survey(folders, out, overwrite=False, jobs=1):
    """The tables as Markdown, and the figure. Each list's report goes into a folder of `out`."""
    lists = lists_in(folders)
    patterns, rows, skipped = [], [], []
    with ProcessPoolExecutor(jobs) as pool:
        studies = {name: pool.submit(study, name, lists[name], out, overwrite) for name in lists}
    for name in sorted(lists, key=lambda name: (*language_of(name)[1::-1], name)):
        try:
            own_patterns, row = studies[name].result()
        except lexevo.InputError as error:
            skipped.append(f"Left out {name}: {error}")
        else:
            patterns, rows = patterns + own_patterns, [*rows, row]
    if not rows:
        raise lexevo.InputError("\n".join(skipped))
    slopes = pd.DataFrame(rows)
    slopes["p_adjusted"] = adjusted_by_holm(slopes["p"].tolist())
    tables = map(markdown, [slope_table(slopes), pattern_table(patterns)])
    text = "\n\n".join([*tables, across_languages(slopes, patterns), *skipped])
    return text, figure(slopes, patterns)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results", "survey"))
    parser.add_argument("--from-packages", action="store_true", help="build the lists first")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")
    parser.add_argument("--jobs", type=int, default=1, help="lists to study at once")
    given = parser.parse_args()
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"
    try:
        if given.out.exists():
            check_free(given.out / "survey.png", overwrite=given.overwrite)
        if given.from_packages:
            build(given.folders[0])
        text, drawn = survey(given.folders, given.out, given.overwrite, given.jobs)
    except lexevo.InputError as error:
        parser.error(str(error))
    print(text)
    save(drawn, given.out / "survey.png")


if __name__ == "__main__":
    main()
