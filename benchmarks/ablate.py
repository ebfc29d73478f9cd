"""What each part and threshold of a preset is worth: switch it off, or halve and double it."""

import contextlib
import io
import runpy
import sys
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np

from benchmarks.clips import four_way, load_clips, vary
from benchmarks.drift import EVERY, to_and_fro
from tracker.bench.run.workers import one_thread
from tracker.engine.config import Config
from tracker.engine.core import Tracker
from tracker.engine.presets import PRESETS
from tracker.engine.spec import DEFAULT_PRESET, parse_spec

_PARTS = ("scale", "aspect", "histogram", "recover", "constrained", "background", "lead", "anchored")


def every_change(config: Config) -> list[dict[str, Any]]:
    """Each part that is on, switched off, and each number of the tuning moved far either way."""
    changes: list[dict[str, Any]] = [{part: False} for part in _PARTS if getattr(config, part)]
    numbers = config.tuning._asdict().items()
    return changes + [{name: value * factor} for name, value in numbers if value for factor in (0.5, 2)]


def failed_cases(folder: Path, preset: str, config: Config) -> list[str]:
    """Run each script in a folder on a changed preset, whose name is its argument. It fails by exiting 1."""
    failed = []
    for script in sorted(folder.glob("*.py")):
        with (
            patch.dict(PRESETS, {preset: config}),
            patch.multiple(sys, argv=[str(script), preset], path=[str(folder), *sys.path]),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            try:
                runpy.run_path(str(script))
            except SystemExit as end:
                failed += [script.stem] * bool(end.code)
    return failed


@click.command()
@click.argument("datasets", nargs=-1, required=True, type=Path)
@click.option("--tracker", "preset", default=DEFAULT_PRESET)
@click.option("--change", "changes", multiple=True, metavar="NAME=VALUE,...", help="Try only these.")
@click.option("--cases", type=Path, help="A folder of scripts that must go on passing.")
@one_thread()
def main(datasets: tuple[Path, ...], preset: str, changes: tuple[str, ...], cases: Path | None) -> None:
    """Print the four-way AUC on each data set, the gain over all clips, and the share found but wrong.

    The AUC of the to-and-fro study's last lap follows, since some parts pay only in the long run.
    """
    clips, base = load_clips(list(datasets)), None
    names = np.array([clip.dataset for clip in clips])
    for change in [{}, *([parse_spec(f":{text}")[1] for text in changes] or every_change(vary(preset, {})))]:
        config = vary(preset, change)
        auc, wrong = four_way(clips, config).T
        base = auc if base is None else base
        gain, error = np.mean(auc - base), np.std(auc - base) / len(clips) ** 0.5
        scores = "  ".join(f"{folder.name} {auc[names == folder.name].mean():.4f}" for folder in datasets)
        failed = "".join(f"  fails {name}" for name in failed_cases(cases, preset, config)) if cases else ""
        last_lap = to_and_fro(clips[::EVERY], partial(Tracker, config))[:, 1].mean()
        scores += f"  gain {gain:+.4f} ±{error:.4f}  wrong {wrong.mean():.1%}  last lap {last_lap:.3f}"
        click.echo(f"{scores}  {change or preset}{failed}")


if __name__ == "__main__":
    main()
