"""The one place that imports ONNX Runtime, which runs every network."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.base.errors import DependencyError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_ONLY_FATAL = 4  # Every lesser failure is also raised as an exception.


def load(file: Path | bytes, threads: int = 1) -> "InferenceSession":
    """A session on the CPU for an ONNX file, or for its content. Many threads may run it at once.

    With `threads` at 1 it starts no thread of its own, so it also works in a forked process.
    """
    # Unless this is set before the import, the library stores an identifier and reports to its makers.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime  # It is slow to import, and most programs run no network.
    except ImportError as error:
        raise DependencyError(f"networks need pip install onnxruntime ({error})") from error

    onnxruntime.disable_telemetry_events()  # Older versions on Windows have only this switch.
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ONLY_FATAL
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
