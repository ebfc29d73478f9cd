"""Holding a followed target to its anchor, the picture in the last given box, so that it does not drift."""

import math

from tracker.engine.rig import Parts, Sample
from tracker.engine.state import Memory
from tracker.engine.tuning import Tuning
from tracker.maths.compute.bundle import bundle_reader
from tracker.maths.compute.fourier import mix, recentre
from tracker.maths.compute.jit import helper, kernel
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose
from tracker.maths.filters.anchor import recognise
from tracker.maths.filters.scale import cut_tiles

_read = bundle_reader(Parts, Memory, Sample)


@kernel
def steer(handles: tuple[int, int, int], picture: Picture, pose: Pose) -> Pose:
    """When a check is due, move the pose part of the way to where the anchor shows. The model moves too."""
    parts, memory, _ = _read(handles)
    tuning, check, frame = parts.tuning, memory.check[0], memory.notes[0].frame
    widened, heightened = math.log(pose.w / check.w), math.log(pose.h / check.h)
    if frame - check.frame < tuning.check_every and max(abs(widened), abs(heightened)) < tuning.resized:
        return pose
    fit, correlation, contrast, spread = recognise(
        picture, pose, memory.anchor, check.size, tuning.well_known
    )
    trust = trust_in(tuning, correlation)
    faded = contrast < tuning.faded * check.contrast
    if trust:
        aim = outline(fit, pose, parts.scale, parts.aspect)
        if not faded:  # A bare edge or corner fits at any size.
            check.size *= (math.sqrt(fit.w * fit.h) / check.size) ** trust
        if trust == 1:
            check.strayed, check.suspect_for = False, 0
        # The part of the latest change of size that the anchor takes back was not real.
        borne_out = widened * math.log(aim.w / pose.w) + heightened * math.log(aim.h / pose.h)
        borne_out /= widened**2 + heightened**2 + tuning.resized**2
        belief = check.belief + tuning.belief_rate * trust * borne_out
        check.belief = min(max(belief, tuning.least_belief), 1.0)
        slack = tuning.slack + tuning.loose_slack * (1 - correlation)
        pose = _pull(handles, picture, pose, aim, tuning.anchor_pull * trust, slack)
    elif parts.scale:  # Where changes of size have proved unreal, the last known size is the better guess.
        zoom = check.size / math.sqrt(pose.w * pose.h)
        aim = Pose(pose.x, pose.y, pose.w * zoom, pose.h * zoom, pose.angle)
        share = tuning.anchor_pull * max(1 - check.belief / tuning.sound_belief, 0.0)
        pose = _pull(handles, picture, pose, aim, share, tuning.resized)
    blank = spread < tuning.blank * check.spread
    check.misshapen = faded and (blank or has_run_away(tuning, pose, check.size))
    check.frame, check.w, check.h = frame, pose.w, pose.h
    return pose


@helper
def has_run_away(tuning: Tuning, pose: Pose, size: float) -> bool:
    """Whether a box is far from the `size` at which its target was last recognised."""
    zoom = math.sqrt(pose.w * pose.h) / size
    return max(zoom, 1 / zoom) > tuning.runaway


@helper
def trust_in(tuning: Tuning, correlation: float) -> float:
    """How far a fit of the anchor's picture is believed, from 0 to 1."""
    return min(max((correlation - tuning.familiar) / (tuning.well_known - tuning.familiar), 0.0), 1.0)


@helper
def outline(fit: Pose, pose: Pose, scale: bool, aspect: bool) -> Pose:
    """The box round the ellipse that fills `fit`, at the angle of `pose`, with what it may not change."""
    cos, sin = math.cos(fit.angle - pose.angle), math.sin(fit.angle - pose.angle)
    w, h = math.hypot(fit.w * cos, fit.h * sin), math.hypot(fit.w * sin, fit.h * cos)
    if not (scale and aspect):
        zoom = math.sqrt(fit.w * fit.h / (pose.w * pose.h)) if scale else 1.0
        w, h = pose.w * zoom, pose.h * zoom
    return Pose(fit.x, fit.y, w, h, pose.angle)


@kernel
def _pull(
    handles: tuple[int, int, int], picture: Picture, pose: Pose, aim: Pose, share: float, slack: float
) -> Pose:
    """Go a `share` of the way to `aim`, less the `slack`, which keeps the fit's own noise out of the path."""
    parts, memory, _ = _read(handles)
    cos, sin, notes = math.cos(pose.angle), math.sin(pose.angle), memory.notes[0]
    right = share * _beyond((cos * (aim.x - pose.x) + sin * (aim.y - pose.y)) / pose.w, slack)
    down = share * _beyond((cos * (aim.y - pose.y) - sin * (aim.x - pose.x)) / pose.h, slack)
    wider, taller = math.log(aim.w / pose.w), math.log(aim.h / pose.h)
    growth = share * _beyond((wider + taller) / 2, slack)
    stretch = share * _beyond((wider - taller) / 2, slack)
    if not (right or down or growth or stretch):
        return pose
    if growth * notes.growth < 0:
        notes.growth = 0
    # Unless they move along, the filter and the tiles would take the box back, and the path would see speed.
    recentre(parts.work, memory.filter, down * parts.height, right * parts.width)
    mix(memory.filter, 0.0, parts.work.spectrum, 1.0)
    x, y = cos * right * pose.w - sin * down * pose.h, sin * right * pose.w + cos * down * pose.h
    for model in range(len(memory.path)):
        memory.path[model].x += x
        memory.path[model].y += y
    w, h = pose.w * math.exp(growth + stretch), pose.h * math.exp(growth - stretch)
    pose = Pose(pose.x + x, pose.y + y, w, h, pose.angle)
    if parts.scale:
        cut_tiles(picture, pose, memory.sizes.template)
    return pose


@helper
def _beyond(value: float, slack: float) -> float:
    return value - min(max(value, -slack), slack)
