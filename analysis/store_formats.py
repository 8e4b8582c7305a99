"""Write examples of the results and checkpoints of this release, for later ones to open.

Run it once when a format's number changes, and never again for that number:

    python -m analysis.store_formats tests/experiments/format_2
"""

import json
import sys
from pathlib import Path

import lexevo
from tests.experiments.stored_examples import CHECKPOINTS, SWEEPS, ending

folder = Path(sys.argv[1])
folder.mkdir()
endings = {}
for name, settings in SWEEPS.items():
    lexevo.sweep(out=folder / name, seed=1, threads=1, report=False, csv=True, **settings)
    (folder / name / ".lexevo-lock").unlink(missing_ok=True)
for name, (settings, code) in CHECKPOINTS.items():
    model = lexevo.SpeechCommunity(rng=1, **settings, **code)
    for _ in range(model.settings.generations // 2):
        model.step()
    lexevo.save_checkpoint(model, folder / f"{name}.npz")
    model.run_model()
    endings[name] = ending(model)
(folder / "endings.json").write_text(json.dumps(endings, ensure_ascii=False) + "\n", "utf-8")
