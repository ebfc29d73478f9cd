"""The errors that the package raises."""


class TrackerError(Exception):
    """Base of every error that the package raises on purpose."""


class InputError(TrackerError, ValueError):
    """A frame, box, option or annotation that cannot be used."""


class StateError(TrackerError, RuntimeError):
    """A call that came in the wrong order."""


class SourceError(TrackerError, OSError):
    """Frames or annotations that cannot be read."""


class OutputError(TrackerError, OSError):
    """A result that cannot be written or shown."""


class DependencyError(TrackerError, ImportError):
    """A package that is missing or does not load."""
