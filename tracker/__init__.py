"""Fast correlation-filter object tracking on the CPU.

The names in `__all__`, `tracker.adapters` and the command are public. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tracker.box import Box
from tracker.errors import TrackerError
from tracker.trackers.result import Inspection, Result

if TYPE_CHECKING:
    from tracker.annotating import draw
    from tracker.bench.table import benchmark
    from tracker.multi.group import MultiTracker
    from tracker.project.project import Project
    from tracker.trackers.core import Tracker
    from tracker.trackers.presets import CSKTracker, KCFTracker, create
    from tracker.tracking import Step, track

__all__ = [
    "Box",
    "CSKTracker",
    "Inspection",
    "KCFTracker",
    "MultiTracker",
    "Project",
    "Result",
    "Step",
    "Tracker",
    "TrackerError",
    "benchmark",
    "create",
    "draw",
    "track",
]

# Loaded on first use, so that `--help` pays for neither NumPy, OpenCV nor numba.
_HOMES = {
    "CSKTracker": "tracker.trackers.presets",
    "KCFTracker": "tracker.trackers.presets",
    "MultiTracker": "tracker.multi.group",
    "Project": "tracker.project.project",
    "Step": "tracker.tracking",
    "Tracker": "tracker.trackers.core",
    "benchmark": "tracker.bench.table",
    "create": "tracker.trackers.presets",
    "draw": "tracker.annotating",
    "track": "tracker.tracking",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tracker' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
