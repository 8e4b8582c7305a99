"""The family tree of a community's groups."""

from typing import Any

from matplotlib.axes import Axes
from scipy.cluster.hierarchy import dendrogram

from lexevo.experiments.statistics import families
from lexevo.viz import look


def family_tree(data: Any, *, run: int | None = None, ax: Axes | None = None) -> Axes:
    """Groups joined at the distance between their lexicons, with the deepest split on the left.

    Args:
        data: A `FamilyTree`, or anything that `lexevo.family_tree` takes.
        run: The run whose distances are used. By default they are the means over the replicates.
        ax: The axes to draw on, or else new ones.

    >>> family_tree(results, run=0)
    """
    tree = data if isinstance(data, families.FamilyTree) else families.family_tree(data, run=run)
    drawing = dendrogram(tree.linkage, no_plot=True)
    ax = look.styled(ax, grid="x")
    for places, distances in zip(drawing["icoord"], drawing["dcoord"], strict=True):
        # SciPy puts the leaves at 5, 15, 25 and so on.
        rows = [(place - 5) / 10 for place in places]
        ax.plot(distances, rows, color=look.BLUE, linewidth=1.8, clip_on=False)
    ax.yaxis.tick_right()
    look.name_ticks(ax.yaxis, [tree.groups[leaf] for leaf in drawing["leaves"]])
    ax.set(xlim=(1.06 * tree.linkage[-1, 2] or 1, 0), ylim=(len(tree.groups) - 0.5, -0.5))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0, pad=6)
    look.label_axes(ax, "Lexical distance", "")
    return ax
