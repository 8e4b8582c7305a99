"""Do the values that were fitted to English carry over to other languages?

The design was fixed before the run, and before English was fitted. Run english_fit.py first.

1. German, Dutch, Finnish and Hungarian each get the grammar that `discover` induces from their
   monomorphemes with seed 1. Patterns that chance would put in 10 compounds or more are predicted.
2. Nothing is fitted. The prediction is the mean fixed point over 6 draws from the posterior of
   English, in the same community. It is made for the lists' own sizes, which is the main test, and
   again for lists scaled to the sizes of the English ones.
3. The miss and its intervals are those of english_fit.py. The rivals are no leak, and the one slope
   that was fitted to English's half. The predicted leak slope is set beside the attested one.
4. Two simulated runs of each language, at the first draw, check its fixed point.
5. To show how sizes enter, English's lists are quartered and quadrupled, singly and together.
"""

from pathlib import Path

import pandas as pd
from command_line import parse, run_part
from real_lists import attested, community, fixed_point, ratios_by_slope, shuffled

import lexevo

LANGUAGES = {"Dutch": "nld", "Hungarian": "hun", "German": "deu", "Finnish": "fin"}
# eSpeak writes some Finnish i as ɪ, and a diphthong as one symbol, which hides half from harmony.
DIPHTHONGS = "ai au ei eu ey ie iu iy oi ou ui uo yi yø æi æy øi øy"
DEFINE = {"Finnish": ["ɪ=i", "ɪː=iː", *(f"{each}={' '.join(each)}" for each in DIPHTHONGS.split())]}
SCALES = [(1, 1), (0.25, 1), (4, 1), (1, 0.25), (1, 4), (0.25, 0.25), (4, 4)]

given = parse(
    __doc__,
    lists=(Path("../shared/data/survey"), "holds deu/compounds.tsv, deu/monomorphemes.tsv, ..."),
    fit=(None, "the results of english_fit.py: the folder of that name beside --out unless given"),
)
quick, fitted = given.quick, given.fit or given.out.parent / "english_fit"
if not (fitted / "draws.csv").exists():
    raise SystemExit(f"{fitted} holds no fit. Run scenarios/english_fit.py first, or give --fit.")
draws = pd.read_csv(fitted / "draws.csv")[["sigma", "aptness"]]
draws = draws.sample(1 if quick else 6, random_state=1).to_dict("records")
ENGLISH = len(lexevo.read_compounds("english")), len(lexevo.read_monomorphemes("english"))


def predicted(source, concepts, stem_scale, draws):
    """The fixed point at each draw. `monomorphemes` counts the cuts within them."""
    language = lexevo.load_language(source)
    cuts = round(stem_scale * language.counts[~language.compound].sum())
    settings = community(source, concepts) | {"monomorphemes": cuts}
    return pd.DataFrame(fixed_point(settings, **draw) for draw in draws)


def study(name, code):
    reading = {"define": DEFINE.get(name), "skip_unknown": True}
    paths = [given.lists / code / f"{kind}.tsv" for kind in ("compounds", "monomorphemes")]
    compounds = lexevo.read_compounds(paths[0], **reading)
    stems = lexevo.read_monomorphemes(paths[1], **reading)
    source = given.out / "grammars" / code / "language.toml"
    if given.overwrite or not source.exists():
        limits = {"max_constraints": 8, "tiers": "none", "draws": 100} if quick else {}
        found = lexevo.discover(*paths, seed=1, **reading, **limits)
        lexevo.save_discovery(found, source.parent, overwrite=given.overwrite)
    source, language = str(source), lexevo.load_language(source)
    own = predicted(source, len(compounds), 1, draws)
    scaled = predicted(source, ENGLISH[0], ENGLISH[1] / len(stems), draws)
    generations = 4 if quick else 1000
    model = run_part(
        given,
        lexevo.sweep,
        code,
        **community(source, len(compounds)) | draws[0],
        initial_rate="chance",
        generations=generations,
        collect_every=generations // (2 if quick else 100),
        replicates=2,
    ).model
    table = attested(language)
    late = model[model["generation"] >= generations // 2].groupby("run")[list(table.index)].mean()
    columns = {"own": own.mean(), "scaled": scaled.mean(), "first_draw": own.iloc[0]}
    columns |= {"simulated": late.mean(), "simulated_error": late.sem()}
    violations = shuffled(language, compounds, 1 if quick else 20)
    slopes = ratios_by_slope(violations, language.phonotactics["stem_weight"])
    return table.assign(**columns, compounds=len(compounds), stems=len(stems)), slopes.T


found = {name: study(name, code) for name, code in list(LANGUAGES.items())[: 1 if quick else None]}
sizes = {
    scale: predicted("english-phonotactics", round(ENGLISH[0] * scale[0]), scale[1], draws).mean()
    for scale in SCALES[: 2 if quick else None]
}
for place, name in enumerate(["predictions", "slopes"]):
    table = pd.concat(
        {key: own[place] for key, own in found.items()}, names=["language", "measure"]
    )
    table.to_csv(given.out / f"{name}.csv")
pd.DataFrame(sizes).T.rename_axis(["compounds", "stems"]).to_csv(given.out / "sizes.csv")
for name in ("targets", "attested", "slopes"):
    pd.read_csv(fitted / f"{name}.csv").to_csv(given.out / f"english_{name}.csv", index=False)
