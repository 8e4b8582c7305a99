"""What the reports of runs and of sweeps both need to know about their results."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lexevo.community.model import SpeechCommunity
from lexevo.community.networks.network import counted
from lexevo.community.serialization import as_json
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.results import Results
from lexevo.experiments.statistics.outcomes import RATE, outcomes
from lexevo.experiments.statistics.tables import nobody_left
from lexevo.experiments.storage.manifest import point_settings
from lexevo.languages.language import Language
from lexevo.languages.loading import load_language
from lexevo.viz import look, plots
from lexevo.viz.descriptions.events import Happening, timeline_of
from lexevo.viz.descriptions.languages import Terms, terms_of
from lexevo.viz.descriptions.measures import describe_measure
from lexevo.viz.report.conditions import Conditions, is_label
from lexevo.viz.report.endings import Form, percent, wide_range
from lexevo.viz.report.page import Picture, picture
from lexevo.viz.report.paths import FileNames

if TYPE_CHECKING:
    from lexevo.experiments.theory import Prediction

# The theory learns thousands of grammars, which beyond these sizes would hold a report up.
_MOST_LEARNING = 250_000  # Words times cells of the class table.
_MOST_CLASSES = 5_000  # Of a whole phonology.
_MOST_SPEAKERS = 5_000
_MOST_NAMED = 10
_PLAIN = as_json(SpeechCommunity)
SLOPE = "leak_slope"
_RATES = [RATE, "observed_expected"]


class Study:
    def __init__(self, results: Results) -> None:
        self.results, self.info = results, results.info
        self.files = FileNames(self.info["inputs"])
        conditions = Conditions(self.info, self.files)
        self.labelled, self._keys = conditions.labelled, conditions.keys
        # Results of format 1 have no such column, as their populations could not change.
        self._size = ["members"] if "members" in results.final else []
        pieces = results.model_in_pieces([*_RATES, *self._size])
        ends = pd.concat([outcomes(self.labelled(rows), by=self._keys) for rows in pieces])
        self.ends = ends.sort_values("run", ignore_index=True)
        self.ends["observed_expected"] = self.final("observed_expected")
        self.varied = [name for name in self._keys if self.ends[name].nunique(dropna=False) > 1]
        # With their seeds, runs that are not independent count once wherever points are pooled.
        self.ends["seed"] = [self.info["runs"][run]["seed"] for run in self.ends["run"]]
        self.first_run = int(self.ends["run"].min())
        # The first finished run of each point that has any, and that point's record.
        self.first_runs: dict[int, int] = {}
        for run in self.ends["run"].tolist():
            self.first_runs.setdefault(self.info["runs"][run]["point"], run)
        self.points = {number: self.info["points"][number] for number in self.first_runs}
        self.settings = point_settings(self.info, next(iter(self.points)))
        self.differing = {
            key
            for key in {key for point in self.points.values() for key in point["settings"]}
            if any(point_settings(self.info, n)[key] != self.settings[key] for n in self.points)
        } | {key.split(".")[0] for key in self.varied}
        # The generation in which each such run lost its last speaker.
        ended = results.final[nobody_left(results.final)]
        self.died_out: dict[int, int] = dict(zip(ended["run"], ended["generation"], strict=True))
        self._languages: dict[str, Language | None] = {}
        self._predictions: dict[int, Prediction | None] = {}
        chances = {point["resolved"]["chance_rate"] for point in self.info["points"]}
        self.chance_rate: float | None = chances.pop() if len(chances) == 1 else None
        # The measure that headlines give, its value without any bias, and how it is written.
        self.measure, self.chance, self.form = self._main_measure()
        self.ends[self.measure] = self.final(self.measure)
        self.wide = wide_range(
            self.measure, self.chance, self.ends[self.measure].dropna().to_numpy()
        )
        self.final_heading = f"Final {look.axis_label(self.measure).lower()}"

    def _main_measure(self) -> tuple[str, float, Form]:
        final, own = self.results.final, self.info["reporters"]["model"]
        if (
            SLOPE in final
            and SLOPE not in own
            and (final[SLOPE].notna() | nobody_left(final)).all()
        ):
            return SLOPE, 0.0, "{:z.3f}".format
        if self.chance_rate is None:
            # Languages with different chance rates compare only by observed over expected.
            return "observed_expected", 1.0, "{:.2f}".format
        return RATE, self.chance_rate, percent

    @property
    def subject(self) -> str:
        """The main measure, as a noun phrase."""
        if self.measure == RATE:
            return f"share of compounds that {self.terms.predicate}"
        return look.axis_label(self.measure).lower()

    def point(self, run: int) -> dict[str, Any]:
        return self.info["points"][self.info["runs"][run]["point"]]

    def begins_as_attested(self, run: int) -> bool:
        """Whether everyone starts with the language's own compounds."""
        settings = self.info["settings"] | self.point(run)["settings"]
        everyone = [settings, *(settings["groups"] or {}).values()]
        return not self.info["start"] and all(own.get("initial_rate") is None for own in everyone)

    def final(self, measure: str) -> np.ndarray:
        """The last value of a measure, for each row of `ends`."""
        return self.results.final.set_index("run")[measure][self.ends["run"]].to_numpy()

    @cached_property
    def naming(self) -> list[str]:
        """The keys that name a condition. A label stands for all that changes along with it."""
        keys, ends = list(self.varied), self.ends.drop_duplicates(self.varied or "run")
        for label in filter(is_label, self.varied):
            levels = ends.groupby(label, dropna=False)[self.varied].nunique(dropna=False).max()
            if label in keys:
                keys = [key for key in keys if key == label or levels[key] > 1]
        return keys

    @cached_property
    def group_ends(self) -> pd.DataFrame:
        """As `ends`, for each group of each run, with its last and its mean number of members."""
        found, keys = [], ["run", "group"]
        for rows in filter(len, self.results.groups_in_pieces([self.measure, *_RATES, "members"])):
            sizes = rows.groupby(keys)["members"].agg(members="last", mean_members="mean")
            ends = outcomes(self.labelled(rows), measure=self.measure, by=[*self._keys, "group"])
            found.append(ends.join(sizes, on=keys))
        return pd.concat(found, ignore_index=True) if found else pd.DataFrame()

    def language(self, run: int) -> Language | None:
        """A run's language, unless its files are gone or changed."""
        point = self.point(run)
        key = repr([point["settings"].get("language"), point["resolved"]["chance_rate"]])
        if key not in self._languages:
            self._languages[key] = found[1] if (found := self.sources(run)) else None
        return self._languages[key]

    @cached_property
    def languages(self) -> list[Language | None]:
        return list(dict.fromkeys(map(self.language, self.first_runs.values())))

    @cached_property
    def terms(self) -> Terms:
        found = set(map(terms_of, self.languages))
        return found.pop() if len(found) == 1 else Terms()

    def meaning(self, *measures: str) -> str:
        return " ".join(describe_measure(measure, self.terms) for measure in measures)

    @cached_property
    def references(self) -> dict[str, Any]:
        """The options of a plot of `measure`, with the lines for chance and the real language."""
        language, *others = self.languages
        attested = None
        if language and not others:
            attested = language.attested_measures().values.get(self.measure)
        return {"measure": self.measure, "chance": self.chance, "attested": attested}

    @cached_property
    def timeline(self) -> list[Happening]:
        return timeline_of(self.results)

    @property
    def events_note(self) -> str:
        return " Numbers mark the events listed under Trajectories." * bool(self.timeline)

    def history_picture(self, caption: str, rows: pd.DataFrame, **options: Any) -> Picture:
        """Some runs through the generations, with their events.

        The y axis takes in the heights under `including`.
        """
        points = {self.info["runs"][run]["point"] for run in rows["run"].unique()}
        events = [event for event in self.timeline if not points.isdisjoint(event.points)]
        return picture(caption, _trajectories, rows, events=events, **options)

    def rates_picture(
        self, caption: str, rows: pd.DataFrame, among: pd.DataFrame, **options: Any
    ) -> Picture:
        """The history of `measure`, on a scale that it shares with the other rows it is `among`."""
        heights = among[self.measure].agg(["min", "max"]).tolist()
        return self.history_picture(caption, rows, including=heights, **self.references, **options)

    @property
    def keeps_a_bias(self) -> bool:
        """Whether words have an aptness, and no run ended with all or none of them violating."""
        return bool(self.settings.get("aptness") and self.ends["censored"].all())

    @property
    def company(self) -> bool:
        """Whether a run of the first point ever has two speakers."""
        if self._size:
            return bool(self.results.model["members"].max() > 1)
        return self.point(self.first_run)["resolved"]["speakers"] > 1

    def own_code(self, run: int) -> list[str]:
        point = self.point(run)
        own = {
            "Speakers have code of their own.": point["speaker_class"] != as_json(Speaker),
            "The model has code of its own.": point.get("model_class", _PLAIN) != _PLAIN,
        }
        return [reason for reason, applies in own.items() if applies]

    def sample(self, most: int, table: str = "model") -> pd.DataFrame:
        """The histories of at most so many runs, or of their groups, from all conditions alike."""
        shuffled = self.ends.sample(frac=1, random_state=0)
        runs = shuffled.sort_values("replicate", kind="stable")["run"].head(most)
        read = self.results.model_in_pieces if table == "model" else self.results.groups_in_pieces
        pieces = read([self.measure, RATE, "agreement", *self._size])
        kept = [rows[rows["run"].isin(runs)] for rows in pieces]
        return self.labelled(pd.concat(kept, ignore_index=True))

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
        if run not in self._predictions:
            self._predictions[run] = self._predict(run)
        return self._predictions[run]

    def _predict(self, run: int) -> "Prediction | None":
        point = self.point(run)
        if point["resolved"]["speakers"] > _MOST_SPEAKERS or not (found := self.sources(run)):
            return None
        settings, language = found
        if language.phonotactics is not None:
            quick = settings.learner == "optimum" and len(language.counts) <= _MOST_CLASSES
        else:
            words = point["resolved"]["concepts"]
            words += language.monomorpheme_counts(settings.monomorphemes).sum()
            cost = words * language.table.violations.size * len(settings.schedule) / 3
            quick = cost <= _MOST_LEARNING and isinstance(settings.learner, str)
        if not quick:
            return None
        from lexevo.experiments.theory import predict  # SciPy's splines are slow to import.

        try:
            prediction = predict(settings)
        except InputError:
            return None
        reasons = self.own_code(run)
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


def _trajectories(rows: pd.DataFrame, *, ax: Axes, including: Any = (), **options: Any) -> Axes:
    ax.update_datalim([(0, height) for height in including], updatex=False)
    return plots.trajectories(rows, ax=ax, **options)
