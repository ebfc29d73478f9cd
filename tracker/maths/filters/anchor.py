"""The picture inside a given box, kept unchanged, and the search for it near a later box.

Every model that learns also learns its own errors, so they add up. Aligning a frame with a picture that never
changes takes them out again (Matthews, Ishikawa and Baker, 2004). The picture may be moved, stretched and
turned by any angle, so an animal that is seen from above is known whichever way it heads.

It is kept in two ways. Its shading has the detail. Its silhouette shows only the colours that are the
target's own, so it stays the same when the target stands beside a wall.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.maths.compute.jit import f32, helper, index, kernel
from tracker.maths.compute.native import rolled
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample
from tracker.maths.filters.histogram import Histogram, count, empty_histogram, quantise
from tracker.maths.filters.response import box_mean, dot

SHADING, SILHOUETTE = range(2)
SCENE = 56  # Pixels a side of the small square picture in which the alignment is done.
SCENE_SPAN = 1.4  # Its side, in diagonals of the box.
_SCENE_DOWN, _SCENE_ACROSS = ((np.indices((SCENE, SCENE)).reshape(2, -1) + 0.5) / SCENE - 0.5).astype(f32)
SIDE = 20  # Points a side of a view of the box.
MARGIN = 1.3  # A view takes in the target's outline too.
POINTS = SIDE * SIDE
_LINE = ((np.arange(SIDE) + 0.5) / SIDE - 0.5) * MARGIN
ACROSS, DOWN = np.tile(_LINE, SIDE).astype(f32), _LINE.repeat(SIDE).astype(f32)
WEIGHTS = (np.outer(*[np.hanning(SIDE + 2)[1:-1]] * 2) ** 0.35).ravel().astype(f32)
_TOTAL_WEIGHT = f32(np.square(WEIGHTS).sum())
_NOISE = 1e-4 * float(_TOTAL_WEIGHT)  # A view with less energy than this is flat, and matches nothing.
GLANCE = 16  # Pixels a side of a glance at the given box's own place.

_AXES = 5  # Across the box, down it, size, shape and angle.
_NUDGE = 0.04  # The move along an axis by which its slope is measured.
_HEADINGS = 12
_TURN_COST = 0.1  # A turned start must correlate this much better than the upright one.
_ROUNDS = 6
_SWEEPS = 2
_DAMPING = 0.3  # Keeps the box as it is along an axis about which the picture says little.
_LONGEST = 0.2  # Of one round's move along an axis.
_WEAKEST = 0.5  # A lower correlation does not lengthen the move any further.


class Anchor(NamedTuple):
    """What `drop_anchor` keeps of a given box."""

    pose: np.ndarray
    views: np.ndarray  # For shading and silhouette: the view of the box, and then its slope on each axis.
    tint: np.ndarray  # The mix of blue, green and red in which the shading has most contrast.
    colours: Histogram  # Its odds are cut down to how far each colour is the target's alone.
    glance: np.ndarray
    middle: np.ndarray  # From the box's centre to its silhouette's, in box sides across and down.


class Recognition(NamedTuple):
    """Where the anchor's picture fits best near a box."""

    pose: Pose
    correlation: float
    contrast: float  # How much more of the target's colours the box itself holds than its surroundings do.
    spread: float  # The standard deviation of the shading in the box itself.


def empty_anchor() -> Anchor:
    """For `drop_anchor` to fill."""
    views = np.zeros((2, 1 + _AXES, POINTS), f32)
    return Anchor(
        np.zeros(5), views, np.zeros(3, f32), empty_histogram(3), np.zeros(GLANCE**2, f32), np.zeros(2)
    )


@kernel
def drop_anchor(picture: Picture, pose: Pose, anchor: Anchor) -> tuple[float, float]:
    """Keep the picture at `pose`, and return its contrast and spread as in `Recognition`."""
    anchor.pose[0], anchor.pose[1], anchor.pose[2], anchor.pose[3], anchor.pose[4] = pose
    _choose_tint(picture, pose, anchor.tint)
    _choose_colours(picture, pose, anchor.colours)
    _glance(picture, pose, anchor.glance)
    scenes = np.empty((2, SCENE * SCENE), f32)
    area = cut_scenes(picture, pose, anchor, scenes)
    for kind in range(rolled(2)):
        _keep_views(scenes[kind], area, pose, anchor.views[kind])
    x, y = _middle(scenes[SILHOUETTE], area)
    right, down, cos, sin = x - pose.x, y - pose.y, math.cos(pose.angle), math.sin(pose.angle)
    anchor.middle[0], anchor.middle[1] = (
        (cos * right + sin * down) / pose.w,
        (cos * down - sin * right) / pose.h,
    )
    return _contrast(scenes[SILHOUETTE], area, pose), _spread(scenes[SHADING], area, pose)


@kernel
def recognise(picture: Picture, pose: Pose, anchor: Anchor, size: float, enough: float) -> Recognition:
    """Align by shading and, unless that correlates well `enough`, by silhouette too. The better one wins.

    The target had that `size` when it was last recognised.
    """
    scenes = np.empty((2, SCENE * SCENE), f32)
    area = cut_scenes(picture, pose, anchor, scenes)
    # Turning changes the shape of an upright box, but not its diagonal.
    zoom = math.hypot(pose.w, pose.h) / math.hypot(anchor.pose[2], anchor.pose[3])
    start = Pose(pose.x, pose.y, anchor.pose[2] * zoom, anchor.pose[3] * zoom, pose.angle)
    best, top = pose, -1.0
    for kind in range(rolled(2)):
        if top < enough:
            turned, merit = _best_heading(scenes[kind], area, start, (0.0, 0.0), anchor.views[kind, 0])
            if kind == SILHOUETTE:  # A box that has swollen, or slid towards a tail, is a poor start.
                x, y = _middle(scenes[kind], area)
                shrink = min(size / math.sqrt(start.w * start.h), 1.0)
                centred = Pose(x, y, start.w * shrink, start.h * shrink, start.angle)
                other, its = _best_heading(
                    scenes[kind], area, centred, (anchor.middle[0], anchor.middle[1]), anchor.views[kind, 0]
                )
                if its > merit:
                    turned = other
            fit, correlation = _align(scenes[kind], area, turned, anchor.views[kind])
            if correlation > top:
                best, top = fit, correlation
    contrast = _contrast(scenes[SILHOUETTE], area, pose)
    return Recognition(best, top, contrast, _spread(scenes[SHADING], area, pose))


@kernel
def correlation_in_place(picture: Picture, anchor: Anchor) -> float:
    """How well the place of the given box still shows what it did. This costs next to nothing."""
    x, y, w, h, angle = anchor.pose
    now = np.empty(GLANCE**2, f32)
    _glance(picture, Pose(x, y, w, h, angle), now)
    return dot(now, anchor.glance)


@kernel
def cut_scenes(picture: Picture, pose: Pose, anchor: Anchor, scenes: np.ndarray) -> Pose:
    """Fill `scenes` with the blurred shading and silhouette of a square round a box. Returns the square."""
    side = SCENE_SPAN * math.hypot(pose.w, pose.h)
    area = Pose(pose.x, pose.y, side, side, 0.0)
    patch, bins = np.empty((3, SCENE, SCENE), f32), np.empty((SCENE, SCENE), np.uint32)
    sample(picture, area, patch, 0, SCENE)
    quantise(patch, 1, bins)
    planes, flat_bins = patch.reshape(3, -1), bins.reshape(-1)
    blue, green, red = anchor.tint[0], anchor.tint[1], anchor.tint[2]
    for i in range(flat_bins.size):
        scenes[SHADING, i] = blue * planes[0, i] + green * planes[1, i] + red * planes[2, i]
    for i in range(flat_bins.size):
        scenes[SILHOUETTE, i] = anchor.colours.odds[flat_bins[i]]
    for kind in range(rolled(2)):
        _blur(scenes[kind], 1, planes[0])
        _blur(planes[0], SCENE, scenes[kind])
    return area


@kernel
def view(scene: np.ndarray, area: Pose, pose: Pose, out: np.ndarray) -> None:
    """Write the points of `pose` in a scene of that `area`: about their mean, weighted, and of length 1."""
    scale, middle = SCENE / area.w, (SCENE - 1) / 2
    cos, sin = math.cos(pose.angle) * scale, math.sin(pose.angle) * scale
    x, y = f32((pose.x - area.x) * scale + middle), f32((pose.y - area.y) * scale + middle)
    xx, xy, yx, yy = f32(cos * pose.w), f32(-sin * pose.h), f32(sin * pose.w), f32(cos * pose.h)
    places, shares = np.empty(POINTS, np.int32), np.empty((2, POINTS), f32)
    for i in range(POINTS):
        u = min(max(x + xx * ACROSS[i] + xy * DOWN[i], f32(1)), f32(SCENE - 2))
        v = min(max(y + yx * ACROSS[i] + yy * DOWN[i], f32(1)), f32(SCENE - 2))
        left, top = np.floor(u), np.floor(v)
        places[i], shares[0, i], shares[1, i] = np.int32(top * f32(SCENE) + left), u - left, v - top
    for i in range(POINTS):
        upper, one = index(places[i]), index(1)
        under = upper + index(SCENE)
        above = scene[upper] + shares[0, i] * (scene[upper + one] - scene[upper])
        below = scene[under] + shares[0, i] * (scene[under + one] - scene[under])
        out[i] = above + shares[1, i] * (below - above)
    _centre(out)
    _normalise(out)


@kernel
def _best_heading(
    scene: np.ndarray, area: Pose, pose: Pose, pivot: tuple[float, float], known: np.ndarray
) -> tuple[Pose, float]:
    """The turn of the pose whose view is most like the `known` one, and how like that is.

    The point that stays at the pose's centre is `pivot`, in box sides from the turned box's centre.
    """
    seen, best, top = np.empty(POINTS, f32), pose, -math.inf
    for heading in range(rolled(_HEADINGS)):
        angle = pose.angle + heading * 2 * math.pi / _HEADINGS
        right, down, cos, sin = pivot[0] * pose.w, pivot[1] * pose.h, math.cos(angle), math.sin(angle)
        turned = Pose(
            pose.x - cos * right + sin * down, pose.y - sin * right - cos * down, pose.w, pose.h, angle
        )
        view(scene, area, turned, seen)
        merit = dot(seen, known) - (_TURN_COST if heading else 0.0)
        if merit > top:
            best, top = turned, merit
    return best, top


@kernel
def _middle(silhouette: np.ndarray, area: Pose) -> tuple[float, float]:
    """Its centre of mass, in the frame."""
    mass, right, down = f32(1e-3), f32(0), f32(0)
    for i in range(silhouette.size):
        weight = silhouette[i] * silhouette[i]
        mass, right, down = mass + weight, right + weight * _SCENE_ACROSS[i], down + weight * _SCENE_DOWN[i]
    return area.x + area.w * float(right / mass), area.y + area.h * float(down / mass)


@kernel
def _align(scene: np.ndarray, area: Pose, pose: Pose, views: np.ndarray) -> tuple[Pose, float]:
    """Take Gauss-Newton steps for as long as the correlation rises. Returns the pose and its correlation."""
    seen, moves, best, top = np.empty(POINTS, f32), np.empty(_AXES), pose, -math.inf
    for _ in range(rolled(_ROUNDS)):
        view(scene, area, pose, seen)
        correlation = dot(seen, views[0])
        if correlation <= top:
            break
        best, top = pose, correlation
        gain = f32(1 / max(correlation, _WEAKEST))
        for i in range(POINTS):
            seen[i] = views[0, i] - gain * seen[i]
        _solve(views[1:], seen, moves)
        pose = _moved(pose, moves)
    return best, top


@kernel
def _solve(slopes: np.ndarray, error: np.ndarray, moves: np.ndarray) -> None:
    """The moves whose slopes add up to `error`, by damped least squares, one axis at a time."""
    moves.fill(0)
    for turn in range(rolled(_SWEEPS * _AXES)):
        axis = turn % _AXES
        slope, old = slopes[axis], moves[axis]
        wanted = old + (dot(slope, error) - _DAMPING * old) / (dot(slope, slope) + _DAMPING)
        moves[axis] = min(max(wanted, -_LONGEST), _LONGEST)
        change = f32(moves[axis] - old)
        for i in range(POINTS):
            error[i] -= change * slope[i]


@helper
def _moved(pose: Pose, moves: np.ndarray) -> Pose:
    right, down, cos, sin = moves[0] * pose.w, moves[1] * pose.h, math.cos(pose.angle), math.sin(pose.angle)
    x, y = pose.x + cos * right - sin * down, pose.y + sin * right + cos * down
    w, h = pose.w * math.exp(moves[2] + moves[3]), pose.h * math.exp(moves[2] - moves[3])
    return Pose(x, y, w, h, pose.angle + moves[4])


@kernel
def _keep_views(scene: np.ndarray, area: Pose, pose: Pose, views: np.ndarray) -> None:
    view(scene, area, pose, views[0])
    moves, behind = np.zeros(_AXES), np.empty(POINTS, f32)
    for axis in range(rolled(_AXES)):
        slope = views[1 + axis]
        moves[axis] = _NUDGE
        view(scene, area, _moved(pose, moves), slope)
        moves[axis] = -_NUDGE
        view(scene, area, _moved(pose, moves), behind)
        moves[axis] = 0
        for i in range(POINTS):
            slope[i] = (slope[i] - behind[i]) * f32(0.5 / _NUDGE)


@kernel
def _contrast(silhouette: np.ndarray, area: Pose, pose: Pose) -> float:
    height, width, side = pose.h * SCENE / area.w, pose.w * SCENE / area.w, float(SCENE)
    inside = box_mean(silhouette, SCENE, 0.0, 0.0, height, width)
    return inside - box_mean(silhouette, SCENE, 0.0, 0.0, side, side)


@kernel
def _spread(shading: np.ndarray, area: Pose, pose: Pose) -> float:
    height, width = pose.h * SCENE / area.w, pose.w * SCENE / area.w
    mean, squares = f32(box_mean(shading, SCENE, 0.0, 0.0, height, width)), np.empty_like(shading)
    for i in range(shading.size):
        squares[i] = (shading[i] - mean) * (shading[i] - mean)
    return math.sqrt(box_mean(squares, SCENE, 0.0, 0.0, height, width))


@kernel
def _choose_tint(picture: Picture, pose: Pose, tint: np.ndarray) -> None:
    """The first principal axis of the colours at `pose`, by power iteration."""
    patch, mixed = np.empty((3, SIDE, SIDE), f32), np.empty(POINTS, f32)
    sample(picture, Pose(pose.x, pose.y, MARGIN * pose.w, MARGIN * pose.h, pose.angle), patch, 0, SIDE)
    planes = patch.reshape(3, -1)
    for plane in range(rolled(3)):
        _centre(planes[plane])
    tint[0], tint[1], tint[2] = 0.3, 0.5, 0.8  # Any start will do that no usual contrast is square to.
    for _ in range(rolled(8)):
        for i in range(POINTS):
            mixed[i] = tint[0] * planes[0, i] + tint[1] * planes[1, i] + tint[2] * planes[2, i]
        blue, green, red = dot(mixed, planes[0]), dot(mixed, planes[1]), dot(mixed, planes[2])
        length = math.sqrt(blue * blue + green * green + red * red) + 1e-30
        tint[0], tint[1], tint[2] = blue / length, green / length, red / length


@kernel
def _choose_colours(picture: Picture, pose: Pose, colours: Histogram) -> None:
    """A colour that is as common round the box as in it counts for nothing."""
    patch, bins = np.empty((3, SCENE, SCENE), f32), np.empty((SCENE, SCENE), np.uint32)
    sample(picture, Pose(pose.x, pose.y, 2 * pose.w, 2 * pose.h, pose.angle), patch, 0, SCENE)
    quantise(patch, 1, bins)
    count(bins, (0.0, 0.0), (0.5, 0.5), (1.0, 1.0), colours)
    for i in range(colours.odds.size):
        lead = max(f32(2) * colours.odds[i] - f32(1), f32(0))
        colours.odds[i] = lead * lead


@kernel
def _glance(picture: Picture, pose: Pose, out: np.ndarray) -> None:
    sample(picture, pose, out.reshape(1, GLANCE, GLANCE), 0, GLANCE)
    total = f32(0)
    for i in range(out.size):
        total += out[i]
    for i in range(out.size):
        out[i] -= total * f32(1 / GLANCE**2)
    _normalise(out)


@kernel
def _blur(source: np.ndarray, step: int, out: np.ndarray) -> None:
    """By 1, 2, 1 along a flat picture. Views keep off its rim, where the rows run into each other."""
    for i in range(step):
        out[i], out[-1 - i] = source[i], source[-1 - i]
    for i in range(index(source.size - 2 * step)):
        middle = i + index(step)
        out[middle] = f32(0.25) * (source[i] + source[middle + index(step)]) + f32(0.5) * source[middle]


@kernel
def _centre(points: np.ndarray) -> None:
    total = f32(0)
    for i in range(POINTS):
        total += points[i] * WEIGHTS[i] * WEIGHTS[i]
    for i in range(POINTS):
        points[i] = (points[i] - total / _TOTAL_WEIGHT) * WEIGHTS[i]


@kernel
def _normalise(points: np.ndarray) -> None:
    gain = f32(1 / math.sqrt(dot(points, points) + _NOISE))
    for i in range(points.size):
        points[i] *= gain
