"""Carry out the sweeps of an analysis, each in a folder of its own inside the analysis's."""

import itertools
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

from lexevo.community.settings import OPTIONAL_MEASURES
from lexevo.errors import InputError
from lexevo.experiments import engine
from lexevo.experiments.commands import command_for, shell_line
from lexevo.experiments.design.points import make_points
from lexevo.experiments.design.scenarios import Scenario
from lexevo.experiments.execution.progress import Progress
from lexevo.experiments.inference.measuring import further_measures_for, measures_in
from lexevo.experiments.options import Options, Sampling
from lexevo.experiments.results import Results
from lexevo.experiments.storage.manifest import Info, read_info
from lexevo.experiments.storage.stores import Folder
from lexevo.files.ledger import FolderTaken, Ledger, locked
from lexevo.files.reading import read_toml
from lexevo.files.writing import full_path
from lexevo.seeds import resolve_seed

BLOCK = "block"
FIRST_SWEEP, RESULT = "runs", "result.json"
Finding = TypeVar("Finding")
Found = TypeVar("Found", contravariant=True)
Check = Callable[[list[str]], object]
_MEASUREMENTS_A_RUN = 100


class Writer(Protocol[Found]):
    """What puts a finding's tables, figures and report in its folder."""

    @property
    def files(self) -> Sequence[str]: ...

    def write(self, finding: Found, ledger: Ledger) -> Path | None:
        """Gives the folder to which a different, earlier finding was moved."""


@dataclass(frozen=True)
class Job:
    """A command's scenario, options and code. `given` has the keys of the settings that it set,
    and `replicates` and `paired` if it gave those. `measures` are those that it will read."""

    name: str
    scenario: Scenario
    options: Options
    code: Mapping[str, Any]
    given: Set[str]
    measures: Sequence[str] = ()

    def replicated(self, usual: int) -> "Job":
        """With this many replicates, unless the command or its scenario gave a number."""
        if self._states("replicates") or self.scenario.replicates != 1:
            return self
        return replace(self, scenario=replace(self.scenario, replicates=usual))

    def paired(self) -> "Job":
        """With shared seeds, unless the command or its scenario said otherwise."""
        if self._states("paired"):
            return self
        return replace(self, scenario=replace(self.scenario, paired=True))

    def measuring(self, names: Sequence[str]) -> "Job":
        """For an analysis of these measures, in whose names * may stand for any text."""
        return replace(self, measures=names)

    def _states(self, key: str) -> bool:
        file = self.scenario.file
        return key in self.given or (file is not None and file.is_file() and key in read_toml(file))

    def with_nothing_varied(self, free: Any) -> "Job":
        """A scenario's list of values gives way to a free range, as it does to --set."""
        free = free if isinstance(free, Mapping) else {}
        for key in self.given & free.keys():
            raise InputError(f"{key} is both set and free.")
        if left := [key for key in self.scenario.vary if key not in free]:
            raise InputError(f"The scenario varies {left[0]}. Make it free, or set it.")
        if self.scenario.points:
            raise InputError(f"The scenario lists points, but {self.name} chooses its own.")
        return replace(self, scenario=replace(self.scenario, vary={}, labels=[], paired=False))


class Runner:
    """The means to run an analysis's sweeps, under one seed.

    `words` are its own options, or None if no command line can give them.
    """

    def __init__(self, job: Job, folder: Path | None, words: list[str] | None) -> None:
        self.job, self.folder, self._words = job, folder, words
        self.say = Progress(job.options.progress).say
        self.sweeps: list[Results] = []
        self.command = ""
        earlier = self.stored(FIRST_SWEEP) if job.scenario.seed is None else None
        self.seed = earlier["seed"] if earlier else resolve_seed(job.scenario.seed)

    def stored(self, name: str) -> Info | None:
        """The run.json of a sweep that is to be resumed."""
        if self.folder and not self.job.options.overwrite:
            with suppress(InputError):
                return read_info(self.folder / name)
        return None

    def sample(
        self,
        points: Sequence[Mapping[str, Any]],
        name: str = FIRST_SWEEP,
        *,
        check: Check | None = None,
        every_generation: bool = False,
    ) -> Results:
        """Run points, of which those of one `block` share seeds. `check` sees the measures' names
        before any work is done."""
        scenario = replace(self.job.scenario, points=list(map(dict, points)), labels=[BLOCK])
        (first,) = make_points(replace(scenario, points=scenario.points[:1]), self.job.code)
        self._note_command(command_for(self.job.scenario, [first], self.seed))
        recording = {"collect_every", "collect_speakers_every"} & {*scenario.given, *points[0]}
        if not (scenario.start or recording or any(map(callable, first.settings.measures))):
            # Thousands of whole histories would fill a disk. Users' code may rely on them.
            lean = {} if "agent_reporters" in first.code else {"collect_speakers_every": 0}
            if not (every_generation or any(first.code.values()) or "generations" in points[0]):
                lean["collect_every"] = max(1, first.settings.generations // _MEASUREMENTS_A_RUN)
            scenario = replace(scenario, given=scenario.given | lean)
        return self._conduct(scenario, name, Sampling(BLOCK, self.command), check)

    def sweep(self, check: Check) -> Results:
        """Run the job's scenario as it is."""
        results = self._conduct(self.job.scenario, FIRST_SWEEP, None, check)
        self._note_command(results.command)
        return results

    def _note_command(self, of_runs: str) -> None:
        self.command = of_runs
        if self._words is None:
            self.command = f"# This took Python objects. Repeat its script with seed={self.seed}."
        elif not of_runs.startswith("#"):
            rest = of_runs.split(" ", 2)[2]
            self.command = f"lexevo {self.job.name} {rest} {shell_line(self._words)}".strip()

    def _with_further_measures(self, scenario: Scenario) -> Scenario:
        """Also those of the stored runs, which could not be used again otherwise."""
        first = replace(scenario, points=scenario.points[:1])
        settings = make_points(first, self.job.code)[0].settings
        stored = (self.stored(FIRST_SWEEP) or {}).get("settings", {}).get("measures", ())
        wanted = [*stored, *further_measures_for(self.job.measures, settings)]
        added = [
            name for name in OPTIONAL_MEASURES if name in wanted and name not in settings.measures
        ]
        if added and scenario.start:
            raise InputError(
                f"A branch cannot add a measure. Make the checkpoint with {added[0]} in measures."
            )
        changes = {"measures": [*settings.measures, *added]} if added else {}
        return replace(scenario, given=scenario.given | changes)

    def _conduct(
        self, scenario: Scenario, name: str, sampling: Sampling | None, check: Check | None
    ) -> Results:
        out = self.folder / name if self.folder else None
        options = replace(self.job.options, out=out, numbered=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", engine.FailedRunsWarning)
            # A free setting without effect is a finding. For a fixed one, one warning is enough.
            for key in scenario.points[0] if sampling else ():
                warnings.filterwarnings("ignore", f"{re.escape(key)} has no effect")
            if self.sweeps:
                warnings.filterwarnings("ignore", ".* no effect")
            scenario = replace(self._with_further_measures(scenario), seed=self.seed)
            preview = (lambda tables: check(measures_in(tables))) if check else None
            results = engine.conduct(scenario, options, self.job.code, None, sampling, preview)
        if failures := results.info["failures"]:
            raise engine.RunFailed(
                f"{len(failures):,} of {len(results.info['runs']):,} runs failed, and leaving them "
                f"out would bias the result. {engine.failure_line(results.info, 0)}\n\n"
                f"{failures[0]['traceback']}"
            )
        self.sweeps.append(results)
        return results

    def notes_on_effects(self, keys: Sequence[str]) -> list[str]:
        """What the settings alone show to be without effect. Users' code may read any setting."""
        values = self.sweeps[0].info["points"][0]["values"]
        point = {key: values[key] for key in keys}
        (first,) = make_points(replace(self.job.scenario, points=[point]), self.job.code)
        if any(first.code.values()):
            return []
        needs = first.settings.unused(keys)
        return [f"{key} has no effect without {needed}." for key, needed in needs.items()]

    def discard_other_sweeps(self) -> None:
        used = {results.folder for results in self.sweeps}
        for path in self.folder.glob(f"{FIRST_SWEEP}-*") if self.folder else ():
            if path not in used and "run.json" in (folder := Folder(path)).ledger:
                with folder.claimed(overwrite=True):
                    folder.clear()


def analyze(
    job: Job, words: list[str] | None, work: Callable[[Runner], Finding], writer: Writer[Finding]
) -> Finding:
    """Do the work, and write its finding to the job's folder, if it has one.

    A numbered folder that is taken or finished gives way to the next.
    """
    if job.options.out is None:
        return work(Runner(job, None, words))
    out = full_path(job.options.out)
    for number in itertools.count(1):
        folder = out if number == 1 else Path(f"{out}-{number}")
        if job.options.numbered and (folder / RESULT).exists():
            continue
        try:
            with _removed_if_left_empty(folder), locked(folder):
                (ledger := Ledger(folder, job.name)).require_free(writer.files)
                finding = work(runner := Runner(job, folder, words))
                if job.options.overwrite:
                    runner.discard_other_sweeps()
                    ledger.remove(ledger.names())
                if earlier := writer.write(finding, ledger):
                    runner.say(f"The earlier result was moved to {earlier}.")
                ledger.tidy()
                return finding
        except FolderTaken:
            if not job.options.numbered:
                raise
    raise AssertionError


@contextmanager
def _removed_if_left_empty(folder: Path) -> Iterator[None]:
    """Some wrong input shows only once a model is built, by when the folder has been made."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        yield
    except InputError as error:
        if made and not isinstance(error, FolderTaken) and not any(folder.glob("[!.]*")):
            with suppress(OSError):
                for lock in folder.glob(".lexevo-lock"):
                    lock.unlink()
                for path in made:
                    path.rmdir()
        raise


def options_as_words(**options: Any) -> list[str]:
    """Options for a command line. A list repeats its option, and None leaves it out."""
    return [
        word
        for name, given in options.items()
        for value in (given if isinstance(given, list) else [given])
        if value is not None
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]
