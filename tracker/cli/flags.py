"""The flags that commands in several files share."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import click

from tracker.base.limits import MAX_JOBS


class Command(click.Command):
    """Refuses a flag that is given twice, unless it is meant to be. click itself would keep the last."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        _, _, given = self.make_parser(context).parse_args(list(arguments))
        for flag, count in Counter(given).items():
            if count > 1 and not flag.multiple:
                raise click.UsageError(f"{flag.opts[0]} is given more than once: keep one", context)
        if {"jobs", "scheduler"} <= {flag.name for flag in given}:
            raise click.UsageError("--jobs cannot apply with --scheduler, whose cluster has its own", context)
        return super().parse_args(context, arguments)


def with_flags(flags: list[Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that adds flags in the order given."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for flag in reversed(flags):
            function = flag(function)
        return function

    return decorate


def _check_jobs(context: click.Context, parameter: click.Parameter, jobs: int) -> int:
    if jobs == 0 or not -1 <= jobs <= MAX_JOBS:
        raise click.BadParameter(f"give a number of processes up to {MAX_JOBS}, or -1 for one a core")
    return jobs


SOURCE_FLAGS = [
    click.option(
        "--fps",
        metavar="F",
        type=float,
        help="The rate at which it was filmed, in place of any that it records.",
    ),
    click.option("--channel", metavar="N", type=int, help="The channel of a TIFF stack, counted from 0."),
    click.option("--slice", metavar="N", type=int, help="The slice of a TIFF stack, counted from 0."),
]
jobs_flag = click.option(
    "--jobs", metavar="N", default=1, callback=_check_jobs, help="Processes to run in; -1 for one a core."
)
scheduler_flag = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."
)
