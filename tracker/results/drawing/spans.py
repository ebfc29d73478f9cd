"""Sets of frame numbers, as a message names them."""

from collections.abc import Collection

import numpy as np


def name_frames(frames: Collection[int]) -> str:
    """Such as `frame 7`, or `frames 3-5, 9`."""
    numbers = np.sort(list(frames))
    spans = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    names = ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else f"{span[0]}" for span in spans)
    return f"frame{'s' * (len(numbers) > 1)} {names}"
