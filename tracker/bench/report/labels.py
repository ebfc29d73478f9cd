"""Placing the labels of a scatter plot so that each can be read."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation
    from matplotlib.transforms import Bbox

# A label's offset from its point, in points, and its alignment there. The earlier places are preferred.
_PLACES = (
    ((6, 0), "left", "center"),
    ((-6, 0), "right", "center"),
    ((0, 6), "center", "bottom"),
    ((0, -6), "center", "top"),
    ((4, 4), "left", "bottom"),
    ((4, -4), "left", "top"),
    ((-4, 4), "right", "bottom"),
    ((-4, -4), "right", "top"),
)
_CLEARANCE = 9  # points between a label and any marker but its own, so that it is plain whose label it is
_PASSES = 3  # an early label can then make way for a later one


def spread_labels(axes: "Axes", labels: list["Annotation"]) -> None:
    """Put each label on the side of its point where it covers least of the others and of their markers."""
    from matplotlib.transforms import Bbox

    axes.figure.draw_without_rendering()  # type: ignore[union-attr]
    reach = _CLEARANCE * axes.figure.dpi / 72
    markers = {label: Bbox([axes.transData.transform(label.xy)] * 2).padded(reach) for label in labels}
    fixed = [legend.get_window_extent()] if (legend := axes.get_legend()) else []
    placed: dict[Annotation, Bbox] = {}
    for label in labels * _PASSES:
        taken = [box for other, box in (*markers.items(), *placed.items()) if other is not label] + fixed
        boxes = [_move(label, *place) for place in _PLACES]
        costs = [
            sum(_shared_area(box, other) for other in taken)
            + round(box.width * box.height - _shared_area(box, axes.bbox))
            for box in boxes
        ]
        placed[label] = _move(label, *_PLACES[costs.index(min(costs))])


def _move(label: "Annotation", offset: tuple[int, int], across: str, down: str) -> "Bbox":
    label.set(position=offset, horizontalalignment=across, verticalalignment=down)
    return label.get_window_extent()


def _shared_area(one: "Bbox", other: "Bbox") -> float:
    shared = one.intersection(one, other)
    return shared.width * shared.height if shared else 0.0
