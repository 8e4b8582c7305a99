"""The marks for events on a plot through the generations."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from lexevo.viz import look
from lexevo.viz.descriptions.events import Happening, timeline, timeline_of
from lexevo.viz.plots.references import Entries

_COLOR = "#7a5195"
_MOST_TICKS = 150


def happenings(data: Any, events: Sequence[Any] | None, last: int) -> list[Happening]:
    """The given events, or else those of the results or the model."""
    if events is None and hasattr(data, "datacollector"):
        events = data.settings.events
    if events is None:
        return timeline_of(data) if hasattr(type(data), "final") else []
    numbered = all(isinstance(event, Happening) for event in events)
    return list(events) if numbered else timeline([(events, last)])


def mark_events(ax: Axes, events: Sequence[Happening]) -> Entries:
    """A numbered line where each event first happens, and a tick on the x axis where it recurs."""
    if not events:
        return []
    place, firsts = ax.get_xaxis_transform(), [event.generations[0] for event in events]
    style: dict[str, Any] = {"colors": _COLOR, "transform": place, "zorder": 1.4}
    lines = ax.vlines(sorted(set(firsts)), 0, 1, linewidth=0.9, alpha=0.7, **style)
    later = [event.generations[1:] for event in events]
    ticks = {times[i] for times in later for i in look.spaced(len(times), _MOST_TICKS)}
    ax.vlines(sorted(ticks), 0, 0.03, linewidth=0.8, **style)

    # Events that are too close for a number each share one label.
    near, labels = 5 * ax.dataLim.width / look.room(ax), list[tuple[int, list[int]]]()
    for time, number in sorted(zip(firsts, (event.number for event in events), strict=True)):
        if not labels or time - labels[-1][0] > near:
            labels.append((time, []))
        labels[-1][1].append(number)
    box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": _COLOR, "lw": 0.7}
    for time, numbers in labels:
        text = f"{min(numbers)}–{max(numbers)}" if len(numbers) > 1 else str(numbers[0])
        ax.text(
            time, 0.99, text, transform=place, ha="center", va="top", bbox=box, **look.literal(8)
        )
    return [(lines, "event")]
