"""Fast correlation-filter object tracking on the CPU.

The names in `__all__`, `tracker.adapters` and the command are public. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tracker.base.box import Box
from tracker.base.errors import TrackerError
from tracker.engine.result import Inspection, Result

if TYPE_CHECKING:
    from tracker import reference
    from tracker.bench.notebook import benchmark
    from tracker.engine.core import Tracker
    from tracker.engine.multi.group import MultiTracker
    from tracker.engine.presets import CSKTracker, KCFTracker, create
    from tracker.results.drawing.annotating import draw
    from tracker.runs.project.project import Project
    from tracker.runs.steps import Step, track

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
    "reference",
    "track",
]

# Loaded on first use, so that `--help` pays for neither NumPy, OpenCV nor numba.
_HOMES = {
    "CSKTracker": "tracker.engine.presets",
    "KCFTracker": "tracker.engine.presets",
    "MultiTracker": "tracker.engine.multi.group",
    "Project": "tracker.runs.project.project",
    "Step": "tracker.runs.steps",
    "Tracker": "tracker.engine.core",
    "benchmark": "tracker.bench.notebook",
    "create": "tracker.engine.presets",
    "draw": "tracker.results.drawing.annotating",
    "track": "tracker.runs.steps",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "reference":
            return import_module("tracker.reference")
        if name not in _HOMES:
            raise AttributeError(f"module 'tracker' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
