"""The one place that imports OpenCV, so that a failure names its fix."""

from tracker.base.errors import DependencyError

try:
    import cv2
except ModuleNotFoundError as error:
    raise DependencyError(
        "OpenCV is not installed: run pip install opencv-python (on a server, opencv-python-headless)"
    ) from error
except ImportError as error:
    raise DependencyError(
        f"OpenCV does not load ({error}). On Debian or Ubuntu run apt-get install libgl1 libglib2.0-0 "
        "libxcb1, or replace opencv-python with opencv-python-headless"
    ) from error

__all__ = ["cv2"]
