"""The named trackers."""

from typing import Any

from tracker.errors import InputError
from tracker.trackers.core import Tracker
from tracker.trackers.spec import DEFAULT_PRESET, PRESET_NAMES, parse_spec


def create(name: str = DEFAULT_PRESET, **options: Any) -> Tracker:
    """Make a tracker from a preset."""
    name, inline = parse_spec(name)
    if name not in PRESET_NAMES:
        raise InputError(f"there is no tracker {name!r}: choose from {', '.join(PRESET_NAMES)}")
    return Tracker(0 if name == "dcf" else 1, **inline, **options)


CSKTracker = KCFTracker = Tracker
