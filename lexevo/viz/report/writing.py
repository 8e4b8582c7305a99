"""Write the report of a run or a sweep."""

from pathlib import Path

from lexevo.errors import InputError
from lexevo.experiments.results import Results
from lexevo.experiments.storage.stores import REPORT, Folder
from lexevo.files.reading import FilePath
from lexevo.files.writing import check_free, full_path, replacing
from lexevo.viz.figures import drawing
from lexevo.viz.report.provenance import provenance
from lexevo.viz.report.runs import run_page
from lexevo.viz.report.study import Study
from lexevo.viz.report.sweeps import sweep_page


def write_report(
    results: Results, path: FilePath | None = None, *, overwrite: bool = False
) -> Path:
    """Write the report of a run or a sweep, and return its path.

    Args:
        results: What `run`, `sweep` or `load` gave.
        path: The file to write. By default it is the report.html of the results' own folder.
        overwrite: Replace that file if it exists.

    >>> write_report(lexevo.run(generations=10, seed=1), "one-speaker.html")
    """
    if not isinstance(results, Results):
        raise InputError(f"Give the results of run, sweep or load, not {type(results).__name__}.")
    if path is not None:
        check_free(path := full_path(path), overwrite=overwrite)
    elif results.folder:
        path = results.folder / REPORT
    else:
        raise InputError("These results have no folder. Give a path for the report.")
    ledger = None
    if results.folder and path == results.folder / REPORT:
        (ledger := Folder(results.folder).current_ledger()).require_free([REPORT])
    if results.final.empty:
        raise InputError("No run has finished, so there is nothing to report.")
    study = Study(results)
    with drawing():
        page = sweep_page(study) if study.varied else run_page(study)
    page.warnings += study.warnings()
    page.sections += provenance(results)
    with ledger.writing(REPORT) if ledger else replacing(path) as file:
        file.write(page.html())
    return path
