"""What the reports of runs and of sweeps both need to know about their results."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lexevo.community.model import SpeechCommunity
from lexevo.community.networks.network import counted
from lexevo.community.serialization import as_json
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.results import Results
from lexevo.experiments.statistics.summaries import RATE, outcomes
from lexevo.experiments.statistics.tables import nobody_left
from lexevo.languages.language import Language
from lexevo.languages.loading import load_language

if TYPE_CHECKING:
    from lexevo.experiments.theory import Prediction

# The theory learns thousands of grammars, which beyond these sizes would hold a report up.
_MOST_LEARNING = 250_000  # Words times cells of the class table.
_MOST_SPEAKERS = 5_000
_MOST_NAMED = 10
_PLAIN = as_json(SpeechCommunity)


class Study:
    def __init__(self, results: Results) -> None:
        self.results, self.info = results, results.info
        # Results of format 1 have no such column, as their populations could not change.
        self._size = ["members"] if "members" in results.final else []
        pieces = results.model_in_pieces([RATE, "observed_expected", *self._size])
        self.ends = pd.concat([outcomes(rows, by=results.varied) for rows in pieces])
        self.ends = self.ends.sort_values("run", ignore_index=True)
        self.ends["observed_expected"] = results.final.set_index("run")["observed_expected"][
            self.ends["run"]
        ].to_numpy()
        self.varied = [name for name in results.varied if self.ends[name].nunique(dropna=False) > 1]
        self.first_run = int(self.ends["run"].min())
        # The generation in which each such run lost its last speaker.
        ended = results.final[nobody_left(results.final)]
        self.died_out: dict[int, int] = dict(zip(ended["run"], ended["generation"], strict=True))
        chances = {point["resolved"]["chance_rate"] for point in self.info["points"]}
        # Languages with different chance rates compare only by observed over expected.
        self.measure = RATE if len(chances) == 1 else "observed_expected"
        self.chance: float = chances.pop() if self.measure == RATE else 1.0

    def point(self, run: int) -> dict[str, Any]:
        return self.info["points"][self.info["runs"][run]["point"]]

    @property
    def company(self) -> bool:
        """Whether a run of the first point ever has two speakers."""
        if self._size:
            return bool(self.results.model["members"].max() > 1)
        return self.point(self.first_run)["resolved"]["speakers"] > 1

    def network_may_change(self, run: int) -> bool:
        if not (found := self.sources(run)) or self._own_code(run):
            return True
        settings = found[0]
        in_time = isinstance(settings.network, tuple) or settings.window is not None
        return in_time or any(e.changes_network or e.changes_size for e in settings.events)

    def _own_code(self, run: int) -> list[str]:
        point = self.point(run)
        own = {
            "Speakers have code of their own.": point["speaker_class"] != as_json(Speaker),
            "The model has code of its own.": point.get("model_class", _PLAIN) != _PLAIN,
        }
        return [reason for reason, applies in own.items() if applies]

    def sample(self, most: int) -> pd.DataFrame:
        """The histories of at most so many runs, shared evenly among the conditions."""
        shuffled = self.ends.sample(frac=1, random_state=0)
        runs = shuffled.sort_values("replicate", kind="stable")["run"].head(most)
        pieces = self.results.model_in_pieces([self.measure, RATE, "agreement", *self._size])
        return pd.concat([rows[rows["run"].isin(runs)] for rows in pieces], ignore_index=True)

    def title(self, otherwise: str) -> str:
        return self.info["scenario"] or otherwise

    def sources(self, run: int) -> tuple[Settings, Language] | None:
        """A run's settings and language, unless their files or code are gone or changed."""
        try:
            settings = self.results.settings(run)
            language = load_language(settings.language)
        except InputError:
            return None
        same = np.isclose(language.chance_rate, self.point(run)["resolved"]["chance_rate"])
        return (settings, language) if same else None

    def prediction(self, run: int) -> "Prediction | None":
        """The theory's long-run rate, where it is quick to find."""
        point = self.point(run)
        if point["resolved"]["speakers"] > _MOST_SPEAKERS or not (found := self.sources(run)):
            return None
        settings, language = found
        words = point["resolved"]["concepts"]
        words += language.monomorpheme_counts(settings.monomorphemes).sum()
        cost = words * language.table.violations.size * len(settings.schedule) / 3
        if cost > _MOST_LEARNING or not isinstance(settings.learner, str):
            return None
        from lexevo.experiments.theory import predict  # SciPy's splines are slow to import.

        try:
            prediction = predict(settings)
        except InputError:
            return None
        reasons = self._own_code(run)
        reasons += ["The run starts from a checkpoint."] * bool(self.info["start"])
        return replace(prediction, outside=(*prediction.outside, *reasons))

    def warnings(self) -> list[str]:
        planned, failed = len(self.info["runs"]), len(self.info["failures"])
        counts = {"failed": failed, "did not finish": planned - failed - len(self.ends)}
        return [
            f"{count:,} of {counted(planned, 'run')} {what}. This report leaves them out."
            for what, count in counts.items()
            if count
        ] + self._deaths()

    def _deaths(self) -> list[str]:
        if not self.died_out or len(self.ends) == 1:
            return []
        named = [f"run {run} at generation {end:,}" for run, end in self.died_out.items()]
        more = len(named) - _MOST_NAMED
        text = f"The population died out in {len(named):,} of {len(self.ends):,} runs: "
        text += ", ".join(named[:_MOST_NAMED]) + (f", and {more:,} more." if more > 0 else ".")
        if len(named) < len(self.ends):
            text += " Final values and their means are those of the other runs."
        return [text]

    def fate_sentence(self) -> str:
        """How many runs lost their violations or kept nothing else, if any did."""
        ends, parts = self.ends, []
        fates = (
            ("extinct", "all but vanished", "absent"),
            ("fixed", "all but took over", "universal"),
        )
        for fate, what, state in fates:
            if len(times := ends["time"][ends[fate]]):
                first, last = times.min(), times.max()
                when = f"by generation {last:,}"
                when = when if first == last else f"between generations {first:,} and {last:,}"
                some = "every run" if len(times) == len(ends) else counted(len(times), "run")
                where = f" in {some}," if len(ends) > 1 else ""
                there = f"were all but {state}{where} at both the start and the end"
                parts.append(f"{what}{where} {when}" if last else there)
        return f" Violations {', and '.join(parts)}." if parts else ""


def percent(share: float) -> str:
    return "–" if pd.isna(share) else f"{share:.1%}"


def span(low: float, high: float, form: str = "z.3f") -> str:
    return "–" if pd.isna(low) else f"{low:{form}} to {high:{form}}"
