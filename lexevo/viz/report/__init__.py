"""Reports: single HTML files that need no network."""

from pathlib import Path

from lexevo.errors import InputError
from lexevo.experiments.results import Results
from lexevo.files.reading import FilePath
from lexevo.viz.figures import drawing, require_new
from lexevo.viz.report.provenance import provenance
from lexevo.viz.report.runs import run_page
from lexevo.viz.report.study import Study
from lexevo.viz.report.sweeps import sweep_page


def write_report(
    results: Results, path: FilePath | None = None, *, overwrite: bool = False
) -> Path:
    """Write the report of a run or a sweep, by default as its folder's own report.html.

    >>> write_report(lexevo.load("results/village"))
    """
    if not isinstance(results, Results):
        raise InputError(f"Give the results of run, sweep or load, not {type(results).__name__}.")
    if path is not None:
        require_new([path := Path(path)], overwrite=overwrite)
    elif results.folder:
        path = results.folder / "report.html"
    else:
        raise InputError("These results have no folder. Give a path for the report.")
    if results.final.empty:
        raise InputError("No run has finished, so there is nothing to report.")
    study = Study(results)
    with drawing():
        page = sweep_page(study) if study.varied else run_page(study)
    page.warnings += study.warnings()
    page.sections += provenance(results)
    return page.write(path)
