"""The compiled calls of a frame: `search` a window, and `learn` from one. `teach` takes a given box.

Each takes handles on a rig's `Parts`, on the `Memory` that is `known`, and on the `Sample` of one `window`.
"""

import math

import numpy as np

from tracker.engine.confidence import note_usual, restart_usual, score
from tracker.engine.layout import window_round
from tracker.maths.compute.bundle import Handle
from tracker.maths.compute.fourier import recentre, transform
from tracker.maths.compute.jit import f32, kernel
from tracker.maths.features.channels import HOG_COLOUR, extract
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample
from tracker.maths.filters.appearance import describe, likeness
from tracker.maths.filters.constrained import respond_constrained, solve_constrained, train_constrained
from tracker.maths.filters.histogram import STRIDE, count, odds_map, quantise, weigh
from tracker.maths.filters.path import Pair, forecast, observe, straying
from tracker.maths.filters.response import blend, box_mean, dot, find_peak
from tracker.maths.filters.ridge import respond_ridge, train_ridge
from tracker.maths.filters.scale import STEP, align, cut_tiles, learn_tiles
from tracker.maths.filters.scenery import compare, keep_what_moved, learn_plate, start_plate

# How much a match teaches: only the path and the scenery; also what counts as a normal look; or everything.
LEARN_NOTHING, LEARN_LOOK, LEARN_ALL = range(3)


@kernel
def search(
    rig: Handle, known: Handle, window: Handle, picture: Picture, pose: Pose, anywhere: bool
) -> tuple[float, float, float]:
    """The centre and score of the best match near `pose`, or `anywhere` in its window. It learns nothing."""
    parts, memory, seen = rig.parts, known.parts, window.parts
    _observe(rig, known, window, picture, pose, anywhere)
    _locate(rig, known, window, anywhere)
    match = seen.match[0]
    describe(parts.features, parts.height, parts.width, match.down, match.right, seen.look)
    match.recent, match.lasting = likeness(seen.look, memory.recent), likeness(seen.look, memory.lasting)
    match.first = likeness(seen.look, memory.first)
    right, down = match.right * pose.w / parts.width, match.down * pose.h / parts.height
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    x, y = pose.x + cos * right - sin * down, pose.y + sin * right + cos * down
    return (
        x,
        y,
        score(parts.tuning, memory.usual[0], match, straying(memory.path, x, y, math.sqrt(pose.w * pose.h))),
    )


@kernel
def learn(
    rig: Handle, known: Handle, window: Handle, picture: Picture, pose: Pose, lesson: int
) -> tuple[float, float, float, Pair, Pair]:
    """Learn a match at `pose`. Returns the target's width, height, angle, next centre and velocity."""
    parts, memory, seen = rig.parts, known.parts, window.parts
    tuning, match, notes = parts.tuning, seen.match[0], memory.notes[0]
    ahead, velocity = _follow_path(rig, known, pose, match.rival)
    if parts.scenery:
        learn_plate(picture, window_round(parts.layout, pose), pose, seen.change, memory.plate)
    if lesson != LEARN_NOTHING:
        note_usual(tuning, memory.usual[0], match, lesson == LEARN_ALL)
        blend(
            memory.recent,
            seen.look,
            tuning.recent_rate * (1.0 if lesson == LEARN_ALL else tuning.unsure_share),
        )
    if lesson != LEARN_ALL or (notes.crossing and tuning.lost_below):  # Or it would learn the pair.
        return pose.w, pose.h, pose.angle, ahead, velocity
    blend(memory.lasting, seen.look, tuning.lasting_rate)
    moved = math.hypot(pose.x - notes.x, pose.y - notes.y) / math.sqrt(pose.w * pose.h)
    at_rest = moved < tuning.at_rest and match.peak > tuning.unchanged * notes.peak and not parts.layout.paper
    if not at_rest:
        notes.x, notes.y, notes.peak = pose.x, pose.y, match.peak
        if parts.layout.paper:  # The papers cut a second patch, where we shift the first one's spectrum.
            _observe(rig, known, window, picture, pose, False)
        _train(rig, known, window, tuning.learning_rate, (tuning.colour_rate, tuning.around_rate))
    if not parts.scale:
        return pose.w, pose.h, pose.angle, ahead, velocity
    w, h, angle = _follow_shape(rig, known, picture, pose, at_rest)
    return w, h, angle, ahead, velocity


@kernel
def teach(rig: Handle, known: Handle, window: Handle, picture: Picture, pose: Pose, rate: float) -> None:
    """Learn that the target is exactly at `pose`, however it looks. A `rate` of 1 forgets earlier looks."""
    parts, memory, seen = rig.parts, known.parts, window.parts
    match, notes, area = seen.match[0], memory.notes[0], window_round(parts.layout, pose)
    if parts.scenery and not memory.plate.lattice[0].step_x:
        start_plate(picture, area, pose, memory.plate)
    if parts.histogram:  # First, because the features are weighed by it.
        sample(picture, area, parts.features.patch, 0, parts.layout.width)
        quantise(parts.features.patch, STRIDE, seen.bins)
        count(
            seen.bins,
            0.0,
            0.0,
            1 / parts.layout.down,
            1 / parts.layout.across,
            (rate, rate),
            memory.histogram,
        )
    _observe(rig, known, window, picture, pose, False)
    if parts.constrained and rate == 1:
        solve_constrained(parts.work, parts.constraint, seen.spectrum, memory.template)
    else:
        _train(rig, known, window, rate, (0.0, 0.0))
    describe(parts.features, parts.height, parts.width, 0.0, 0.0, seen.look)
    blend(memory.recent, seen.look, 1.0)
    blend(memory.lasting, seen.look, rate)
    blend(memory.first, seen.look, rate)
    if parts.scale:
        cut_tiles(picture, pose, memory.sizes.first)
        blend(memory.sizes.template.reshape(-1), memory.sizes.first.reshape(-1), 1.0)
        notes.aspect = math.log(pose.w / pose.h)
    if rate == 1:
        notes.bias_down = notes.bias_right = 0.0
    notes.error, notes.crossing = forecast(memory.path)[2], 0.0
    _locate(rig, known, window, False)
    if rate == 1 and max(abs(match.down), abs(match.right)) < 0.5:
        notes.bias_down, notes.bias_right = match.down, match.right
    notes.x, notes.y, notes.peak = pose.x, pose.y, match.peak * parts.tuning.unchanged**2
    restart_usual(parts.tuning, memory.usual[0], match)


@kernel
def _observe(
    rig: Handle, known: Handle, window: Handle, picture: Picture, pose: Pose, anywhere: bool
) -> None:
    """Fill a sample from the window round `pose`, with its match in the middle."""
    parts, memory, seen = rig.parts, known.parts, window.parts
    features, area = parts.features, window_round(parts.layout, pose)
    channels, odds, moved = features.channels, seen.odds, seen.moved
    sample(picture, area, features.patch, 0, parts.layout.width)
    extract(features)
    if parts.histogram:
        quantise(features.patch, STRIDE, seen.bins)
        odds_map(seen.bins, memory.histogram.odds, features.columns, odds)
        if parts.tuning.odds_channel and features.kind == HOG_COLOUR:
            last, weight = channels[len(channels) - 1], f32(parts.tuning.odds_channel)
            mean = f32(
                box_mean(odds, features.columns, 0.0, 0.0, float(features.rows), float(features.columns))
            )
            for i in range(odds.size):
                last[i] = weight * (odds[i] - mean)
    taught = memory.usual[0].peak != 0
    if parts.scenery and taught and not anywhere and compare(picture, area, memory.plate, seen.change):
        keep_what_moved(seen.change, area, features.columns, parts.tuning.scenery, moved)
        for k in range(len(channels)):
            for i in range(moved.size):
                channels[k, i] *= moved[i]
    elif parts.scenery:
        moved.fill(1)
    transform(parts.work, channels, parts.flat_taper if anywhere else features.taper, seen.spectrum)
    seen.match[0].down = seen.match[0].right = 0.0


@kernel
def _locate(rig: Handle, known: Handle, window: Handle, anywhere: bool) -> None:
    """Find a sample's match, and all of its evidence but its looks."""
    parts, memory, seen = rig.parts, known.parts, window.parts
    tuning, work, response, match, notes = (
        parts.tuning,
        parts.work,
        parts.response,
        seen.match[0],
        memory.notes[0],
    )
    if parts.constrained:
        respond_constrained(work, memory.template, seen.spectrum, response)
    else:
        respond_ridge(work, parts.ridge, memory.template, memory.alpha, seen.spectrum, response)
    if parts.histogram:
        weigh(work, seen.odds, parts.box_spectrum, response, tuning.colour_share, tuning.colour_bonus)
    height, width = parts.height, parts.width
    falloff, favour = (
        (0.0, 0.0) if anywhere else (tuning.nearness / (height * width), tuning.favour * tuning.lead)
    )
    focus = 0.5 / (height * width * (0.1 + 3 * notes.error) ** 2)
    down, right, match.peak, match.rival = find_peak(
        response, work.columns, falloff, focus, favour, not parts.layout.paper
    )
    match.down, match.right = down - notes.bias_down, right - notes.bias_right
    moved = box_mean(seen.moved, work.columns, down, right, height, width)
    match.presence = max(moved - tuning.scenery, 0.0) / (1 - tuning.scenery)


@kernel
def _train(rig: Handle, known: Handle, window: Handle, rate: float, colour_rates: Pair) -> None:
    parts, memory, seen = rig.parts, known.parts, window.parts
    work, layout, match, notes = parts.work, parts.layout, seen.match[0], memory.notes[0]
    recentre(work, seen.spectrum, match.down, match.right)
    if not parts.constrained:
        train_ridge(work, parts.ridge, rate, memory.template, memory.alpha)
    elif rate:
        train_constrained(work, parts.constraint, rate, memory.template)
    if parts.histogram:
        down, right = match.down / work.rows, match.right / work.columns
        count(seen.bins, down, right, 1 / layout.down, 1 / layout.across, colour_rates, memory.histogram)
    notes.bias_down *= 1 - rate
    notes.bias_right *= 1 - rate


@kernel
def _follow_shape(
    rig: Handle, known: Handle, picture: Picture, pose: Pose, at_rest: bool
) -> tuple[float, float, float]:
    """The width, height and angle of the target whose match is at `pose`."""
    parts, memory = rig.parts, known.parts
    notes = memory.notes[0]
    pose = Pose(pose.x, pose.y, pose.w, pose.h, pose.angle + notes.spin)
    height, width, _ = picture.shape
    depth = min(min(pose.x, width - pose.x) / pose.w, min(pose.y, height - pose.y) / pose.h)
    if notes.shape_rests or depth < parts.tuning.cut_off:
        notes.shape_rests = False
        return pose.w, pose.h, pose.angle
    tuning, tiles, steps = parts.tuning, np.empty_like(memory.sizes.first), np.zeros(3)
    cut_tiles(picture, pose, tiles)
    familiarity = min(max(dot(tiles[0], memory.sizes.first[0]), 0.0) / tuning.familiar, 1.0)
    align(tiles, memory.sizes, tuning.anchor * familiarity**2, tuning.caution, steps)
    notes.growth += tuning.trend_rate * (steps[0] - notes.growth)
    trend = math.copysign(max(abs(notes.growth) - tuning.trend_noise, 0.0), notes.growth)
    steps[0] = tuning.size_gain * (steps[0] + tuning.trend_gain * trend)
    steps[1] *= tuning.shape_gain * parts.aspect
    growth, stretch = STEP * steps[0], STEP * steps[1]
    notes.spin += tuning.spin_rate * STEP * steps[2]
    notes.shape_rests = (
        max(abs(steps[0]), abs(steps[1]), abs(steps[2])) < tuning.steady_shape and not parts.rotation
    )
    if not at_rest:
        learn_tiles(tiles, steps, tuning.size_rate * (1 + notes.shape_rests), memory.sizes.template)
        stretch += parts.aspect * tuning.shape_pull * (notes.aspect - math.log(pose.w / pose.h)) / 2
    return (
        pose.w * math.exp(growth + stretch),
        pose.h * math.exp(growth - stretch),
        pose.angle + STEP * steps[2],
    )


@kernel
def _follow_path(rig: Handle, known: Handle, pose: Pose, rival: float) -> tuple[Pair, Pair]:
    """Add a place to the path. Crossing look-alikes make one peak, so a steady path then goes straight on."""
    tuning, memory, size = rig.parts.tuning, known.parts, math.sqrt(pose.w * pose.h)
    notes, ((x, y), (vx, vy), error) = memory.notes[0], forecast(memory.path)
    surprise, speed = math.hypot(pose.x - x, pose.y - y) / size, math.hypot(vx, vy) / size
    twin = rival > tuning.twin and error < tuning.predictable
    pulled = error < tuning.smooth and surprise > max(3 * error, 1.5 * tuning.smooth) and not notes.crossing
    if surprise > tuning.near:
        notes.crossing = 0.0
    elif (twin or pulled) and speed > tuning.at_rest / 2 and tuning.lead:
        notes.crossing = 1 / speed
    notes.crossing = max(notes.crossing - 1, 0.0)
    observe(memory.path, pose.x, pose.y, size, notes.crossing > 0)
    ahead, velocity, notes.error = forecast(memory.path)
    return ahead, velocity
