"""Results on standard output, as text or as JSON."""

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame


def records(table: "DataFrame") -> list[dict[str, Any]]:
    """Rows for JSON, which has null for infinity and for a blank."""
    infinite = table.isin([float("inf"), float("-inf")])
    return table.astype(object).mask(infinite | table.isna(), None).to_dict("records")


def as_text(table: "DataFrame") -> str:
    return table.to_string(index=False, float_format="{:.6g}".format, na_rep="")


def show(report: dict[str, Any], parts: list[Any], as_json: bool) -> None:
    from lexevo.files.writing import printable

    text = json.dumps(report) if as_json else "\n\n".join(map(str, parts))
    print(*map(printable, text.split("\n")), sep="\n")
