"""The flags of `track` and `webcam`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tracker.cli.request import Request
from tracker.trackers.spec import DEFAULT_PRESET, PRESET_NAMES

_FILE = click.Path(path_type=Path, readable=False)
_FLAGS = [
    click.option(
        "--box",
        "boxes",
        metavar="X,Y,W,H",
        multiple=True,
        help="A target in the start frame: left, top, width and height in pixels. May be repeated.",
    ),
    click.option(
        "--boxes",
        "boxes_file",
        metavar="[FORMAT:]FILE",
        help="A CSV of frame,id,x,y,w,h[,label] to start or correct targets, where a blank box ends a track. "
        "Or the tracks of cvat:FILE or mot:FILE.",
    ),
    click.option(
        "--tracker",
        "spec",
        metavar="NAME[:OPTION=VALUE,...]",
        default=DEFAULT_PRESET,
        show_default=True,
        help=f"One of {', '.join(PRESET_NAMES)}.",
    ),
    click.option(
        "--out",
        "outs",
        metavar="[FORMAT:]FILE",
        multiple=True,
        help="Where the tracks go: csv (.csv), jsonl (.jsonl, or - for standard output), otb (.txt), mot, "
        "cvat (.xml), yolo (a folder), or boxes (your own, for --boxes). Repeat it for more.",
    ),
    click.option(
        "--video", metavar="FILE", type=_FILE, help="Write the annotated video (.mp4, .webm, .mkv)."
    ),
    click.option(
        "--plot", metavar="FILE", type=_FILE, help="Draw trajectories and confidence (.png, .svg, .pdf)."
    ),
    click.option("--show", is_flag=True, help="Open a window, in which you can also draw the boxes."),
    click.option("--start", metavar="N", type=int, default=0, help="The first frame, counted from 0."),
    click.option("--end", metavar="N", type=int, help="The first frame left out."),
    click.option("--fps", metavar="F", type=float, help="Replace the source's rate. Images default to 30."),
    click.option("--channel", metavar="N", type=int, help="The channel of a TIFF stack, counted from 0."),
    click.option("--slice", metavar="N", type=int, help="The slice of a TIFF stack, counted from 0."),
]


def _tracking_flags(function: Callable[..., int]) -> Callable[..., int]:
    for flag in reversed(_FLAGS):
        function = flag(function)
    return function


@click.command()
@click.argument("source")
@_tracking_flags
def track(**request: Any) -> int:
    """Track targets through a video, images or a stream.

    SOURCE is a video file, a folder or quoted glob of images, an OTB sequence folder (whose ground truth
    gives the default box), a multi-page TIFF, a stream URL or a camera number. With no output and no window,
    the CSV goes to standard output.
    """
    from tracker.cli.tracking import run

    return run(Request(**request))


@click.command()
@click.option("--camera", metavar="N", type=int, default=0, show_default=True, help="The camera's number.")
@_tracking_flags
def webcam(camera: int, **request: Any) -> int:
    """Track live from a camera, in a window: drag a box to start a target."""
    from tracker.cli.tracking import run

    request.update(source=camera, show=True)
    return run(Request(**request))
