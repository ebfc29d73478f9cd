"""Sets of frame numbers, as a message names them."""

from collections.abc import Iterable

_MOST_NAMED = 12  # Runs of frames in one message.


class Spans:
    """Frames that are added in rising order. They are kept as runs, so a long video costs little."""

    def __init__(self, frames: Iterable[int] = ()) -> None:
        self.runs: list[range] = []
        for frame in frames:
            self.add(frame)

    def __bool__(self) -> bool:
        return bool(self.runs)

    def __str__(self) -> str:
        """Such as `frame 7`, or `frames 3-5, 9`."""
        named, rest = self.runs[:_MOST_NAMED], self.runs[_MOST_NAMED:]
        names = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in named)
        others = f" and {sum(map(len, rest)):,} more up to {rest[-1][-1]}" if rest else ""
        return f"frame{'s' * (sum(map(len, named)) > 1)} {names}{others}"

    def add(self, frame: int) -> None:
        """Take a frame that comes after all the others."""
        goes_on = self.runs and self.runs[-1].stop == frame
        self.runs.append(range(self.runs.pop().start if goes_on else frame, frame + 1))

    def gaps(self, frames: range) -> "Spans":
        """Those of some frames that are not among these."""
        starts = [frames.start, *(run.stop for run in self.runs)]
        stops = [*(run.start for run in self.runs), frames.stop]
        gaps = Spans()
        gaps.runs = [gap for gap in map(range, starts, stops) if gap]
        return gaps
