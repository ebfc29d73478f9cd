"""The compiled half of the frame step: `search` a window, `accept` a match or `miss`, and `teach` a box.

`follow` is a whole frame of a target whose match is clear, and `follow_all` that for many targets.
Each takes `handles`: the addresses of a rig's `Parts`, a `Memory`, and the `Sample` of one window.
"""

import math

import numpy as np

from tracker.engine.decide import Lesson, lesson_from, resemblance, score
from tracker.engine.rig import Parts, Sample, window_round
from tracker.engine.state import Memory, moved_within, resized_within, trail_row, write_box
from tracker.engine.steering import has_run_away, steer
from tracker.engine.thumbnail import take_thumbnail
from tracker.engine.tuning import clear_score
from tracker.maths.compute.bundle import bundle_reader
from tracker.maths.compute.fourier import recentre, transform
from tracker.maths.compute.jit import exact_kernel, f32, helper, kernel
from tracker.maths.compute.native import take_ticket
from tracker.maths.features.channels import HOG_COLOUR, extract
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample, sizes_apart
from tracker.maths.features.signature import likeness
from tracker.maths.filters.anchor import correlation_in_place
from tracker.maths.filters.appearance import describe, similarity
from tracker.maths.filters.background import compare, keep_what_moved, learn_background, start_background
from tracker.maths.filters.constrained import respond_constrained, solve_constrained, train_constrained
from tracker.maths.filters.histogram import STRIDE, count, odds_map, quantise, weigh
from tracker.maths.filters.panning import follow_pan
from tracker.maths.filters.path import Pair, coast, forecast, observe
from tracker.maths.filters.response import blend, box_mean, find_peak
from tracker.maths.filters.ridge import respond_ridge, train_ridge
from tracker.maths.filters.scale import STEP, align, cut_tiles, learn_tiles

Handles = tuple[int, int, int]
# What `follow` answers. A target that is unmatched is lost, unless it is sought elsewhere.
FOLLOWED, UNDECIDED, UNMATCHED = range(3)

_ROUNDING = 0.005  # Pixels. Ignoring less than this keeps the box exactly still on identical frames.
_read = bundle_reader(Parts, Memory, Sample)


@exact_kernel
def follow(handles: Handles, picture: Picture, room: float) -> int:
    """Search the expected place, and accept a clear match within `room` pixels of it: that is `FOLLOWED`.

    Otherwise nothing is learned, and the sample holds the first candidate for Python to go on with.
    """
    parts, memory, seen = _read(handles)
    tuning, expected, notes = parts.tuning, _pose(memory.expected), memory.notes[0]
    search(handles, picture, expected, expected, False)
    match, evidence = seen.match[0], seen.evidence[0]
    pose = Pose(match.x, match.y, expected.w, expected.h, expected.angle)
    match.score = score(tuning, evidence)
    if evidence.stirring or evidence.reappeared or evidence.suspect:
        return UNDECIDED
    if notes.lost_for or match.score < clear_score(tuning):
        return UNMATCHED if resemblance(tuning, evidence) < tuning.lost_below else UNDECIDED
    if evidence.distance >= tuning.near or math.hypot(pose.x - expected.x, pose.y - expected.y) >= room:
        return UNDECIDED
    accept(handles, picture, pose, min(match.score, 1.0), lesson_from(tuning, evidence).value)
    return FOLLOWED


@kernel
def follow_all(rows: np.ndarray, picture: Picture, rooms: np.ndarray, next_row: np.ndarray) -> None:
    """Run `follow` on rows of handles, and put its answer after them. Threads may share the counter."""
    row = take_ticket(next_row)
    while row < len(rows):
        rows[row, 3] = follow((rows[row, 0], rows[row, 1], rows[row, 2]), picture, rooms[row])
        row = take_ticket(next_row)


@exact_kernel
def search(handles: Handles, picture: Picture, pose: Pose, expected: Pose, anywhere: bool) -> None:
    """Fill the sample with the best match near `pose`, or `anywhere` in its window. It learns nothing."""
    parts, memory, seen = _read(handles)
    observe_window(handles, picture, pose, anywhere)
    locate(handles, anywhere)
    match = seen.match[0]
    right, down = match.right * pose.w / parts.width, match.down * pose.h / parts.height
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    match.x, match.y = pose.x + cos * right - sin * down, pose.y + sin * right + cos * down
    describe(parts.features, parts.height, parts.width, match.down, match.right, seen.template)
    match.recent = similarity(seen.template, memory.recent)
    match.lasting = similarity(seen.template, memory.lasting)
    found = Pose(match.x, match.y, pose.w, pose.h, pose.angle)
    # Colours change slowly, so a followed target's are compared on every second frame. A glimpse needs none.
    notes = memory.notes[0]
    if parts.histogram and not anywhere and (notes.lost_for or pose != expected or notes.frame % 2 == 0):
        match.likeness = likeness(picture, found, memory.signature, notes.light, seen.signature)
    else:
        match.likeness = memory.usual[0].likeness if anywhere else notes.likeness
    gather_evidence(handles, picture, found, expected)


@exact_kernel
def gather_evidence(handles: Handles, picture: Picture, pose: Pose, expected: Pose) -> None:
    """Compare the match at `pose` with what is usual, and with the path."""
    parts, memory, seen = _read(handles)
    tuning, usual, notes = parts.tuning, memory.usual[0], memory.notes[0]
    match, evidence, size = seen.match[0], seen.evidence[0], math.sqrt(pose.w * pose.h)
    evidence.peak = match.peak / max(usual.peak, 1e-9)
    recent = match.recent / max(usual.recent, tuning.fair_match)
    evidence.similarity = max(recent, match.lasting / max(usual.lasting, tuning.fair_match))
    evidence.likeness = _share(match.likeness, usual.likeness) if parts.histogram else 1.0
    evidence.lasting = _share(match.lasting, usual.lasting)
    evidence.presence = match.presence / max(tuning.absence * usual.presence, 1e-9)
    still = math.hypot(pose.x - notes.x, pose.y - notes.y) < tuning.at_rest * size
    evidence.at_rest = still and match.peak > tuning.unchanged * notes.peak and not parts.geometry.paper

    ((x, y), (vx, vy), error), (height, width, _) = forecast(memory.path), picture.shape
    slow, inside = tuning.slow * size, 0.5 - tuning.leaving
    sideways = abs(vx) > slow / 2 and (pose.x if vx < 0 else width - pose.x) < inside * pose.w
    upright = abs(vy) > slow / 2 and (pose.y if vy < 0 else height - pose.y) < inside * pose.h
    evidence.leaving = sideways or upright

    # The smear past the frame's edge can look like anything, and what left by an edge comes back by one.
    from_last = sizes_apart(_pose(memory.pose), pose) if notes.lost_for else math.inf
    evidence.distance = min(sizes_apart(expected, pose), from_last)
    depth = min(min(pose.x, width - pose.x) / pose.w, min(pose.y, height - pose.y) / pose.h)
    too_deep = notes.lost_for > 0 and notes.left and depth > tuning.entrance
    evidence.misplaced = evidence.distance >= tuning.near and (depth < tuning.leaving or too_deep)

    # A distractor that crosses a steady path pulls the match aside.
    surprise, speed = math.hypot(pose.x - x, pose.y - y) / size, math.hypot(vx, vy)
    pulled = error < tuning.smooth and surprise > max(3 * error, tuning.pulled) and not notes.crossing
    frames = size / speed if pulled and speed > slow and parts.lead else notes.crossing
    match.crossing = max(frames - 1, 0.0) if surprise <= tuning.near else 0.0
    evidence.crossing = match.crossing > 0

    # A part that is slow to move out of the first box is looked for less and less often.
    lattice = seen.difference.lattice[0]
    due = lattice.stirred > 1 and notes.stirred_for % (1 + notes.stirred_for // 4) == 0
    evidence.stirring = notes.first_box and due and lattice.still > 0

    check = memory.check[0]
    match.vacant = 1 - correlation_in_place(picture, memory.anchor) if parts.anchored else 1.0
    evidence.reappeared = match.vacant < min(tuning.reappeared * check.vacant, 1 - tuning.well_known)
    turn = check.suspect_for > 0 and notes.frame % tuning.suspect_every == 0 and not notes.lost_for
    evidence.suspect = parts.anchored and turn and match.likeness < tuning.same_colours
    evidence.misshapen = check.misshapen


@exact_kernel
def accept(handles: Handles, picture: Picture, pose: Pose, confidence: float, lesson: int) -> None:
    """End a frame in which the target is at `pose`: learn, move and answer."""
    parts, memory, seen = _read(handles)
    tuning, match, notes, old = parts.tuning, seen.match[0], memory.notes[0], _pose(memory.pose)
    # Once the box or the camera has moved, the first box has shown what it holds.
    travel = math.hypot(pose.x - notes.first_x, pose.y - notes.first_y) / math.sqrt(pose.w * pose.h)
    notes.first_box = (
        notes.first_box and travel <= tuning.first_travel and seen.difference.lattice[0].still > 0
    )
    if notes.first_box or notes.masked:
        area = window_round(parts.geometry, pose)
        learn_background(picture, area, pose, seen.difference, tuning.background_rate, memory.background)
        notes.stirred_for = notes.stirred_for + 1 if seen.difference.lattice[0].stirred > 1 else 0
    if lesson >= Lesson.TEMPLATES.value:
        usual = memory.usual[0]
        usual.frames += 1
        rate, slow = max(tuning.usual_rate, 1 / usual.frames), max(tuning.sinking_rate, 1 / usual.frames)
        usual.peak += (rate if match.peak > usual.peak else slow) * (match.peak - usual.peak)
        usual.recent += rate * (match.recent - usual.recent)
        usual.lasting += (rate if match.lasting > usual.lasting else slow) * (match.lasting - usual.lasting)
        usual.likeness += max(tuning.likeness_rate, 1 / usual.frames) * (match.likeness - usual.likeness)
        usual.presence += tuning.usual_rate * (match.presence - usual.presence)
        blend(memory.recent, seen.template, tuning.recent_rate)
    if lesson >= Lesson.SIZE.value:
        blend(memory.lasting, seen.template, tuning.learning_rate)
    if lesson == Lesson.FILTER.value:
        notes.x, notes.y, notes.peak = pose.x, pose.y, match.peak
        if parts.geometry.paper:  # The papers cut a second patch, where we shift the first one's spectrum.
            observe_window(handles, picture, pose, False)
        # Two clear matches in a row teach much the same, so the second may stand for both.
        if confidence > tuning.sure and not notes.skipped_lesson:
            notes.skipped_lesson = True
        else:
            frames, notes.skipped_lesson = 1 + notes.skipped_lesson, False
            rate = min(frames * tuning.learning_rate, 1.0)
            train(handles, rate, (rate, frames * tuning.around_rate))
    if lesson >= Lesson.SIZE.value and parts.scale:
        pose = measure_shape(handles, picture, pose, lesson == Lesson.FILTER.value)
    if lesson >= Lesson.SIZE.value and parts.anchored and not notes.masked:
        pose = steer(handles, picture, pose)
    change = abs(pose.x - old.x) + abs(pose.y - old.y) + abs(pose.w - old.w) + abs(pose.h - old.h)
    if change + abs(pose.angle - old.angle) * pose.w < _ROUNDING:
        pose = old
    notes.crossing, notes.likeness = match.crossing, match.likeness
    observe(memory.path, pose.x, pose.y, math.sqrt(pose.w * pose.h), notes.crossing > 0)
    pose = resized_within(memory.limits, Pose(pose.x, pose.y, old.w, old.h, pose.angle), pose.w, pose.h)
    pose = moved_within(memory.limits, pose, pose.x, pose.y)
    if pose != old or notes.lost_for:
        _write(pose, memory.pose)
        write_box(memory.limits, pose, memory.answer)
    if notes.frame % tuning.thumbnail_every == tuning.thumbnail_every - 1 and not notes.lost_for:
        take_thumbnail(picture, pose, memory.thumbnail)
    notes.lost_for, box = 0, memory.answer
    end_frame(handles, box[0] + box[2] / 2, box[1] + box[3] / 2, confidence)


@exact_kernel
def miss(handles: Handles, picture: Picture, confidence: float, searched: bool) -> None:
    """End a frame in which the target is lost. Its box is held, and it is expected to fly on for a while."""
    parts, memory, seen = _read(handles)
    (x, y), notes = forecast(memory.path)[0], memory.notes[0]
    if notes.lost_for:
        notes.turns += searched
    else:
        notes.turns, notes.left = 0, seen.evidence[0].leaving
    notes.lost_for += 1
    check = memory.check[0]
    check.strayed = True
    if parts.anchored and notes.lost_for == parts.tuning.runaway_after:
        check.misshapen = has_run_away(parts.tuning, _pose(memory.pose), check.size)
    coast(memory.path, 1.0 if notes.lost_for < parts.tuning.coast else parts.tuning.coast_fade)
    end_frame(handles, x, y, confidence)
    # After that it is taken to rest in the scene. At a fixed place in the picture, it would lead a camera
    # that steers towards it round and round.
    if notes.lost_for >= parts.tuning.coast:
        right, down = follow_pan(picture, memory.pan, notes.lost_for == parts.tuning.coast)
        memory.answer[8], memory.answer[9] = x + right, y + down


@exact_kernel
def end_frame(handles: Handles, x: float, y: float, confidence: float) -> None:
    """Complete the answer and the trail for a target that is thought to be at (x, y), and look ahead."""
    parts, memory, seen = _read(handles)
    tuning, check = parts.tuning, memory.check[0]
    check.suspect_for = tuning.suspect_for if confidence < tuning.weak else max(check.suspect_for - 1, 0)
    check.vacant += tuning.vacant_rate * (seen.match[0].vacant - check.vacant)
    pose, notes, answer, trail = _pose(memory.pose), memory.notes[0], memory.answer, memory.trail
    (next_x, next_y), (vx, vy), _ = forecast(memory.path)
    _write(moved_within(memory.limits, pose, next_x, next_y) if parts.lead else pose, memory.expected)
    answer[4], answer[5], answer[6], answer[7] = confidence, 0.0 if notes.lost_for else 1.0, vx, vy
    answer[8], answer[9], answer[10] = x, y, math.degrees(pose.angle)
    lost = trail[notes.frame % len(trail), 4] + (1.0 if notes.lost_for else 0.0)
    notes.frame += 1
    _write(trail_row(Pose(x, y, pose.w, pose.h, 0.0), lost), trail[notes.frame % len(trail)])


@kernel
def teach(handles: Handles, picture: Picture, pose: Pose, rate: float) -> None:
    """Learn that the target is exactly at `pose`, however it looks. A `rate` of 1 forgets all earlier."""
    parts, memory, seen = _read(handles)
    match, notes, usual, geometry = seen.match[0], memory.notes[0], memory.usual[0], parts.geometry
    area = window_round(geometry, pose)
    if notes.first_box:
        notes.first_x, notes.first_y = pose.x, pose.y
        start_background(picture, area, pose, memory.background)
    if parts.histogram:  # First, because the features are weighed by it.
        sample(picture, area, parts.features.patch, 0, geometry.width)
        quantise(parts.features.patch, STRIDE, seen.bins)
        count(seen.bins, (0.0, 0.0), (1 / geometry.down, 1 / geometry.across), (rate, rate), memory.histogram)
    observe_window(handles, picture, pose, False)
    if parts.constrained and rate == 1:
        solve_constrained(parts.work, parts.constraint, seen.spectrum, memory.filter)
    else:
        train(handles, rate, (0.0, 0.0))
    describe(parts.features, parts.height, parts.width, 0.0, 0.0, seen.template)
    blend(memory.recent, seen.template, 1.0)
    blend(memory.lasting, seen.template, rate)
    if parts.scale:
        cut_tiles(picture, pose, memory.sizes.template)
        notes.aspect = math.log(pose.w / pose.h)
    if rate == 1:
        notes.bias_down = notes.bias_right = 0.0
    locate(handles, False)
    if rate == 1 and max(abs(match.down), abs(match.right)) < 0.5:
        notes.bias_down, notes.bias_right = match.down, match.right
    notes.x, notes.y, notes.peak = pose.x, pose.y, match.peak * parts.tuning.unchanged**2
    notes.crossing = match.crossing = usual.frames = usual.presence = 0.0
    usual.recent = usual.lasting = usual.likeness = notes.likeness = parts.tuning.fair_match
    usual.peak = match.peak * parts.tuning.fair_match
    take_thumbnail(picture, pose, memory.thumbnail)


@kernel
def observe_window(handles: Handles, picture: Picture, pose: Pose, anywhere: bool) -> None:
    """Fill a sample from the window round `pose`, with its match in the middle."""
    parts, memory, seen = _read(handles)
    features, area = parts.features, window_round(parts.geometry, pose)
    channels, odds, moved = features.channels, seen.odds, seen.moved
    sample(picture, area, features.patch, 0, parts.geometry.width)
    extract(features)
    if parts.histogram:
        quantise(features.patch, STRIDE, seen.bins)
        odds_map(seen.bins, memory.histogram.odds, features.columns, odds)
        if features.kind == HOG_COLOUR:  # The odds take the place of the last channel.
            mean = f32(
                box_mean(odds, features.columns, 0.0, 0.0, float(features.rows), float(features.columns))
            )
            for i in range(odds.size):
                channels[-1, i] = odds[i] - mean
    notes = memory.notes[0]
    watching = (notes.first_box or notes.masked) and not anywhere
    if watching and compare(picture, area, memory.background, seen.difference) and notes.masked:
        keep_what_moved(seen.difference, area, features.columns, parts.tuning.background_weight, moved)
        for k in range(len(channels)):
            for i in range(moved.size):
                channels[k, i] *= moved[i]
    else:
        moved.fill(1)
    transform(parts.work, channels, parts.flat_taper if anywhere else features.taper, seen.spectrum)
    seen.match[0].down = seen.match[0].right = 0.0


@kernel
def locate(handles: Handles, anywhere: bool) -> None:
    """Find the peak of the filter's response to a sample."""
    parts, memory, seen = _read(handles)
    tuning, work, response, match = parts.tuning, parts.work, parts.response, seen.match[0]
    if parts.constrained:
        respond_constrained(work, memory.filter, seen.spectrum, response)
    else:
        respond_ridge(work, parts.ridge, memory.filter, memory.alpha, seen.spectrum, response)
    if parts.histogram:
        weigh(work, seen.odds, parts.box_spectrum, response, tuning.colour_share)
    falloff = tuning.nearness / (parts.height * parts.width) if parts.lead and not anywhere else 0.0
    down, right, match.peak = find_peak(response, work.columns, falloff, not parts.geometry.paper)
    match.down, match.right = down - memory.notes[0].bias_down, right - memory.notes[0].bias_right
    moved = box_mean(seen.moved, work.columns, down, right, parts.height, parts.width)
    match.presence = max(moved - tuning.background_weight, 0.0) / (1 - tuning.background_weight)


@kernel
def train(handles: Handles, rate: float, colour_rates: Pair) -> None:
    """Train the filter and the histogram on a sample's match."""
    parts, memory, seen = _read(handles)
    work, geometry, match, notes = parts.work, parts.geometry, seen.match[0], memory.notes[0]
    recentre(work, seen.spectrum, match.down, match.right)
    if not parts.constrained:
        train_ridge(work, parts.ridge, rate, memory.filter, memory.alpha)
    elif rate:
        train_constrained(work, parts.constraint, rate, memory.filter)
    if parts.histogram:
        offset = match.down / work.rows, match.right / work.columns
        count(seen.bins, offset, (1 / geometry.down, 1 / geometry.across), colour_rates, memory.histogram)
    notes.bias_down *= 1 - rate
    notes.bias_right *= 1 - rate


@kernel
def measure_shape(handles: Handles, picture: Picture, pose: Pose, learns: bool) -> Pose:
    """The pose with the width, height and angle that the picture shows."""
    parts, memory, _ = _read(handles)
    tuning, notes = parts.tuning, memory.notes[0]
    pose = Pose(pose.x, pose.y, pose.w, pose.h, pose.angle + notes.spin)
    if notes.skip_size:
        notes.skip_size = False
        return pose
    tiles, steps = memory.sizes.latest, memory.sizes.steps
    cut_tiles(picture, pose, tiles)
    align(memory.sizes, tuning.caution)
    belief = memory.check[0].belief if parts.anchored else 1.0
    steps[0], steps[1] = belief * steps[0], belief * steps[1]
    notes.growth += tuning.growth_rate * (steps[0] - notes.growth)
    steps[0] += notes.growth  # The template absorbs much of a growth that goes on.
    steps[1] *= tuning.shape_gain * parts.aspect
    growth, stretch, turn = STEP * steps[0], STEP * steps[1], STEP * steps[2]
    notes.spin += tuning.spin_rate * turn
    notes.skip_size = max(abs(steps[0]), abs(steps[1])) < tuning.steady_shape and not parts.rotation
    if learns:
        learn_tiles(memory.sizes, tuning.size_rate * (1 + notes.skip_size))
        stretch += parts.aspect * tuning.shape_pull * (notes.aspect - math.log(pose.w / pose.h)) / 2
    w, h = pose.w * math.exp(growth + stretch), pose.h * math.exp(growth - stretch)
    return Pose(pose.x, pose.y, w, h, pose.angle + turn)


@helper
def _share(value: float, usual: float) -> float:
    return min(max(value, 0.01) / max(usual, 0.01), 1.0)


@helper
def _pose(numbers: np.ndarray) -> Pose:
    return Pose(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4])


@helper
def _write(values: tuple[float, ...], numbers: np.ndarray) -> None:
    numbers[0], numbers[1], numbers[2], numbers[3], numbers[4] = values
