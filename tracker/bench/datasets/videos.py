"""The layout of video files, each with its ground truth beside it."""

from contextlib import closing
from functools import partial
from pathlib import Path

from tracker.base.errors import InputError
from tracker.bench.datasets.crowds import has_many_targets, read_crowd
from tracker.bench.datasets.folders import truth_files
from tracker.bench.datasets.sequence import ZERO_BASED, Entry, Sequence, read_boxes
from tracker.media.annotations import ONE_BASED, check_row_count
from tracker.media.images import natural_key
from tracker.media.videofile import VIDEO_SUFFIXES, VideoFile


def list_videos(folder: Path) -> list[Path]:
    """The video files in a folder, in natural order."""
    videos = (
        path for path in folder.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES and path.name[0] != "."
    )
    return sorted(videos, key=natural_key)


def find_videos(folder: Path, inside_dataset: bool) -> list[Entry]:
    """Every video in a folder, if any of them has ground truth."""
    videos = list_videos(folder)
    truths = _truths_beside(videos, folder)
    if not any(truths):
        return []
    # In a data set of NAME/video.mp4 and NAME/groundtruth.txt, only the folders tell clips apart.
    by_folder = inside_dataset and len(videos) == 1 and truth_files(folder)
    names = [folder.name] if by_folder else [video.stem for video in videos]
    return [
        (name, partial(_read, name, video, truth))
        for name, video, truth in zip(names, videos, truths, strict=True)
    ]


def video_entry(video: Path) -> Entry:
    """One video as a sequence."""
    return video.stem, lambda: _read(video.stem, video, _truths_beside([video], video.parent)[0])


def _read(name: str, video: Path, truth: Path | None) -> list[Sequence]:
    if truth is None or truth == video:
        raise InputError(f"{video} needs to be a video with its ground truth in {video.stem}.txt or .csv")
    origin = ONE_BASED if truth.stem.lower() == "groundtruth_rect" else ZERO_BASED
    with closing(VideoFile(video)) as recording:
        frames = len(recording.times)
    if has_many_targets(truth):
        return read_crowd(name, video, truth, frames)
    boxes = read_boxes(truth, origin)
    check_row_count(truth, len(boxes), frames, video)
    return [Sequence(name, "video", boxes, origin, video=video)]


def _truths_beside(videos: list[Path], folder: Path) -> list[Path | None]:
    files = {path.name.casefold(): path for path in folder.iterdir()}
    unnamed = ["groundtruth", "groundtruth_rect"] if len(list_videos(folder)) == 1 else []

    def find(video: Path) -> Path | None:
        stems = [video.stem + ending for ending in ("_gt", ".gt", "_groundtruth", "", video.suffix)] + unnamed
        names = [(stem + suffix).casefold() for stem in stems for suffix in (".txt", ".csv")]
        return next((files[name] for name in names if name in files), None)

    return [find(video) for video in videos]
