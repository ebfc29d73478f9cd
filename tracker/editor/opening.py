"""Finding the project that a name stands for, and the file that it is kept in."""

from pathlib import Path
from typing import Any

from tracker.base.errors import InputError
from tracker.media.demo.scene import Scene
from tracker.media.encoding import write_video
from tracker.runs.project.project import Project
from tracker.runs.project.storage import is_project

DEMO_CLIP = Path("demo-clip.mp4")
_SUFFIX = ".track.json"


def open_project(name: str, **options: Any) -> tuple[Project, Path]:
    """A project file, or the project beside a source, which is new if there is none. Nothing is written.

    `options` are those of the source. A saved project takes another rate, and the rest must agree.
    """
    if is_project(name):
        return _agreeing(Project.load(name), Path(name), options)
    new = Project(name, **options)
    where = new.snapshot().footage.where
    assert isinstance(where, Path)
    for path in _project_paths(where):
        if not path.exists():
            return new, path
        saved = Project.load(path)
        if Path(str(saved.snapshot().footage.where)).resolve() == where.resolve():
            return _agreeing(saved, path, options)
    raise InputError(f"{path} is the project of another source: rename it")


def make_demo_clip() -> Path:
    """The generated scene as a video in the working folder. One that is there already is left as it is."""
    if not DEMO_CLIP.exists():
        scene = Scene()
        write_video(DEMO_CLIP, scene, scene.fps)
    return DEMO_CLIP


def _project_paths(where: Path) -> list[Path]:
    """clip.track.json, and clip.mov.track.json in case clip.mp4 has taken that."""
    if not where.exists():  # a glob, of which there may be several in one folder
        folder = next(parent for parent in where.parents if parent.exists())
        plain = "".join(letter for letter in where.name if letter not in "*?[]").strip("._-")
        return [folder / f"{plain}{_SUFFIX}"]
    return [where.with_name(f"{name}{_SUFFIX}") for name in (where.stem, where.name)]


def _agreeing(project: Project, path: Path, options: dict[str, Any]) -> tuple[Project, Path]:
    saved = project.snapshot().footage.options
    for name, value in options.items():
        if name == "fps":
            project.fps = project.fps if value is None else value
        elif value not in (None, saved.get(name)):
            raise InputError(
                f"{path} was not made with --{name} {value:g}: leave that out, or move the project away "
                "to start a new one"
            )
    return project, path
