"""What `batch` does: solve and export many projects, each on one worker."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tracker.base.errors import InputError, TrackerError
from tracker.base.files import STANDARD_OUTPUT, writing
from tracker.bench.report.tables import printable
from tracker.bench.run.workers import run_calls
from tracker.cli.messages import counted, say
from tracker.cli.solving import describe, doubt_lines
from tracker.results.outputs import OutputPlan
from tracker.runs.project.project import Export, Project
from tracker.runs.project.storage import project_name

_FIELD = re.compile(r"\{([^{}]*)\}")


def run_batch(projects: Sequence[Path], pattern: OutputPlan, jobs: int, scheduler: str | None) -> None:
    """Carry out `pattern` for each project, and raise at the end if any failed."""
    if not pattern.paths or STANDARD_OUTPUT in pattern.paths:
        raise InputError("batch writes files: give --out, --video or --plot a pattern such as {name}.csv")
    plans = {project: _plan_for(project, pattern) for project in projects}
    _check_apart(plans)
    # A worker may run in another folder, so every path that it gets is absolute.
    calls = {project: partial(_export, project.absolute(), plan) for project, plan in plans.items()}
    failed = 0
    for project, outcome in run_calls(calls, jobs=jobs, scheduler=scheduler):
        failed += isinstance(outcome, TrackerError)
        for line in [f"Failed: {outcome}"] if isinstance(outcome, TrackerError) else outcome:
            say(printable(f"{project}: {line}"))
    if failed:
        raise TrackerError(f"{failed:,} of {counted(len(plans), 'project')} failed")
    say(f"Exported {counted(len(plans), 'project')}.")


def _export(path: Path, plan: OutputPlan) -> list[str]:
    """Solve and export one project, and return what there is to say of it."""
    project = Project.load(path)
    for output in plan.paths:
        with writing(output):
            output.parent.mkdir(parents=True, exist_ok=True)
    export = Export(project, plan)
    with export.outputs:
        export.write()
    warnings, snapshot = export.outputs.warnings(), export.snapshot
    return [*(f"Warning: {text}" for text in warnings), *doubt_lines(snapshot), f"{describe(snapshot)}."]


def _plan_for(project: Path, pattern: OutputPlan) -> OutputPlan:
    fields = {"name": project_name(project), "folder": str(project.parent)}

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
