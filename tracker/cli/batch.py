"""What `batch` does: find, solve and export in many videos or projects, each on one worker."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.base.errors import InputError, TrackerError
from tracker.base.files import STANDARD_OUTPUT, Drafts, writing
from tracker.bench.report.tables import printable
from tracker.bench.run.workers import run_calls
from tracker.cli.driver import measured
from tracker.cli.messages import counted, say
from tracker.cli.solving import describe, doubt_lines, find_all
from tracker.editor.opening import open_project
from tracker.results.formats.measures import write_summary
from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.summary import Table, stacked
from tracker.results.outputs import OutputPlan
from tracker.runs.finding.finders import Finder
from tracker.runs.project.project import Export, Project
from tracker.runs.project.storage import is_project, project_name, read

_FIELD = re.compile(r"\{([^{}]*)\}")


class _Model(NamedTuple):
    """What the project of `--like` lends."""

    calibration: Calibration
    spec: str
    size: tuple[int, int]


def run_batch(
    sources: Sequence[Path],
    pattern: OutputPlan,
    finders: Sequence[str],
    like: Path | None,
    jobs: int,
    scheduler: str | None,
) -> None:
    """Carry out `pattern` for each video or project, and raise at the end if any failed."""
    if not (pattern.paths or finders) or STANDARD_OUTPUT in pattern.paths:
        raise InputError("batch writes files: give --out, --video or --plot a pattern such as {name}.csv")
    # A worker may run in another folder, so every path that it gets is absolute.
    finders = [str(what) if isinstance(what := Finder.of(text).what, Path) else text for text in finders]
    model = _model_in(like) if like else None
    shared = [one for one in pattern.exports if one[0] == "summary" and not _FIELD.search(str(one[1]))]
    pattern = replace(pattern, exports=[one for one in pattern.exports if one not in shared])
    plans = {source: _plan_for(source, pattern) for source in sources}
    _check_apart(plans)
    calls = {
        source: partial(_export, source.absolute(), plan, finders, model, bool(shared))
        for source, plan in plans.items()
    }
    tables: dict[Path, Table] = {}
    with Drafts([*sources, *([like] if like else [])]) as drafts:
        files = [drafts.file(_in_a_folder(path)) for _, path in shared]
        for source, outcome in run_calls(calls, jobs=jobs, scheduler=scheduler):
            if isinstance(outcome, TrackerError):
                lines = [f"Failed: {outcome}"]
            else:
                lines, tables[source] = outcome
            for line in lines:
                say(printable(f"{source}: {line}"))
        for file in files if tables else ():
            named = (
                tables[one] | {"source": np.full(len(tables[one]["id"]), str(one))}
                for one in plans
                if one in tables
            )
            write_summary(file, stacked(list(named)))
        drafts.commit(replace=bool(tables))
    if failed := len(plans) - len(tables):
        raise TrackerError(f"{failed:,} of {counted(len(plans), 'project')} failed")
    say(f"Exported {counted(len(plans), 'project')}.")


def _model_in(path: Path) -> _Model:
    saved, _ = read(path)
    return _Model(
        Calibration.from_json(saved.calibration), saved.tracker, (saved.source.width, saved.source.height)
    )


def _export(
    path: Path, plan: OutputPlan, finders: Sequence[str], model: _Model | None, summarise: bool
) -> tuple[list[str], Table]:
    """Find, solve and export in one video or project. Returns what there is to say of it, and its summary."""
    project, home = (Project.load(path), None) if is_project(path) else open_project(str(path))
    snapshot = project.snapshot()
    if model and model.calibration and snapshot.footage.shape[1::-1] != model.size:
        sizes = ("{}x{}".format(*size) for size in (snapshot.footage.shape[1::-1], model.size))
        raise InputError(f"it is {', and the calibration of --like is for '.join(sizes)}")
    if model:
        project.tracker = model.spec
    if not (finders or snapshot.edits.targets or not home):
        raise InputError("it is not a project, and has none beside it: give --find, or mark it with edit")
    # A video's project that has targets was searched by an earlier run, or is the user's own work.
    lines = find_all(project, finders) if finders and not (home and snapshot.edits.targets) else []
    if model:
        project.calibration = project.calibration.updated(model.calibration)
    if home:
        project.solve()
        project.save(home)
    for output in plan.paths:
        _in_a_folder(output)
    if plan.paths:
        export = Export(project, plan)
        with export.outputs:
            export.write()
        lines += (f"Warning: {text}" for text in export.outputs.warnings())
    summary = project.summary() if summarise else {}
    return [
        *lines,
        *measured(summary),
        *doubt_lines(project.snapshot()),
        f"{describe(project.snapshot())}.",
    ], summary


def _in_a_folder(path: Path) -> Path:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _plan_for(project: Path, pattern: OutputPlan) -> OutputPlan:
    fields = {
        "name": project_name(project) if is_project(project) else project.stem,
        "folder": str(project.parent),
    }

    def field(match: re.Match[str]) -> str:
        if match[1] not in fields:
            raise InputError(f"a pattern can hold {{name}} and {{folder}}, but not {match[0]}")
        return fields[match[1]]

    def fill(path: Path) -> Path:
        return Path(_FIELD.sub(field, str(path))).absolute()

    return replace(
        pattern,
        exports=[(format, fill(path)) for format, path in pattern.exports],
        projects=[fill(path) for path in pattern.projects],
        video=pattern.video and fill(pattern.video),
        plot=pattern.plot and fill(pattern.plot),
    )


def _check_apart(plans: dict[Path, OutputPlan]) -> None:
    """Refuse, before any work, a pattern by which one project would overwrite another, or its outputs."""
    owners: dict[str, Path] = {}
    for project, plan in plans.items():
        for path in (project, *plan.paths):
            owner = owners.setdefault(os.path.realpath(path), project)
            if owner != project:
                raise InputError(
                    f"{owner} and {project} would both use {path}: "
                    "put {name} in each pattern, and {folder} too if two projects have one name"
                )
