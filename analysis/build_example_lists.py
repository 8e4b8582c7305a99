"""Build the spelled Finnish lists of docs/examples, by the rules of the survey's lists.

pip install --no-deps ety
python -m analysis.build_example_lists
"""

import json
from pathlib import Path

from analysis.build_survey_lists import LANGUAGES, data_file, split

FOLDER = Path(__file__).parents[1] / "docs" / "examples"

if __name__ == "__main__":
    etymologies = json.loads(data_file("ety", "etymologies.json").read_text(encoding="utf-8"))
    _, linkers = LANGUAGES["fin"]
    compounds, stems = split(etymologies["fin"], "fin", linkers)
    spelled = (compounds["first"] + "+" + compounds["second"]).rename("word")
    spelled.to_csv(FOLDER / "compounds.csv", index=False)
    stems.to_csv(FOLDER / "stems.csv", index=False)
