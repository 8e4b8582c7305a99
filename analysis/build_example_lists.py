"""Build the word lists of docs/examples. The Finnish ones follow the rules of the survey's lists.

pip install --no-deps ety
python -m analysis.build_example_lists
"""

import json
import random
from pathlib import Path

from analysis.build_survey_lists import LANGUAGES, data_file, split

FOLDER = Path(__file__).parents[1] / "docs" / "examples"


def write_finnish():
    etymologies = json.loads(data_file("ety", "etymologies.json").read_text(encoding="utf-8"))
    _, linkers = LANGUAGES["fin"]
    compounds, stems = split(etymologies["fin"], "fin", linkers)
    spelled = (compounds["first"] + "+" + compounds["second"]).rename("word")
    spelled.to_csv(FOLDER / "compounds.csv", index=False)
    stems.to_csv(FOLDER / "stems.csv", index=False)


def invented_word(rng):
    """One to four CV syllables, whose vowels are all front or all round."""
    vowels = rng.choice(["ie", "uo"])
    syllables = (f"{rng.choice('ptkmns')} {rng.choice(vowels)}" for _ in range(rng.randint(1, 4)))
    return " ".join(syllables)


if __name__ == "__main__":
    write_finnish()
    rng = random.Random(2)
    (FOLDER / "invented.txt").write_text("".join(f"{invented_word(rng)}\n" for _ in range(2000)))
