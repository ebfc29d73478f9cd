"""`counts`: how many targets crossed each line."""

from tracker.base.files import FileDraft
from tracker.results.answers import TrackedFrame
from tracker.results.formats.measures import as_csv, write_for_spreadsheets
from tracker.results.measuring.lines import Tally
from tracker.results.measuring.summary import Table


class CountsOutput:
    """Keeps a run's `tally`, and writes it to any `files`."""

    def __init__(self, source: str, tally: Tally, files: list[FileDraft]) -> None:
        self._source, self._tally, self._files = source, tally, files
        self._started = False

    def write(self, frame: TrackedFrame) -> None:
        self._started = True
        for target in (target for target in frame.targets if target.found):
            self._tally.add(frame.index, target.id, target.label, target.box, target.doubt)

    def close(self) -> None:
        for file in self._files if self._started else ():
            write_for_spreadsheets(file, as_csv(self.table()))

    def table(self) -> Table:
        """Of the frames so far."""
        return self._tally.table(self._source)
