"""Fit a preset's numbers one at a time. A change is kept only if it gains on clips that did not choose it."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.clips import four_way, load_clips, vary
from tracker.bench.run.workers import one_thread
from tracker.engine.spec import DEFAULT_PRESET

FOLDS, SHUFFLES = 5, 20


def held_out_gain(scores: np.ndarray) -> float:
    """What choosing the best row of (variants, clips) gains over row 0, on clips left out of the choice."""
    rng, gains = np.random.default_rng(0), []
    for _ in range(SHUFFLES):
        for left_out in np.array_split(rng.permutation(scores.shape[1]), FOLDS):
            chosen = np.delete(scores, left_out, axis=1).mean(axis=1).argmax()
            gains.extend(scores[chosen, left_out] - scores[0, left_out])
    return float(np.mean(gains))


@click.command()
@click.argument("datasets", nargs=-1, required=True, type=Path)
@click.option("--tracker", "presets", multiple=True, default=[DEFAULT_PRESET], help="They share each change.")
@click.option("--field", "names", multiple=True, help="Fit only these fields of the tuning or the preset.")
@click.option("--factor", default=1.5, help="Each number is tried times this, and over it.")
@click.option("--least", default=0.003, help="A smaller gain is taken for noise.")
@one_thread()
def main(
    datasets: tuple[Path, ...], presets: tuple[str, ...], names: tuple[str, ...], factor: float, least: float
) -> None:
    """Print each field's gain in four-way AUC on the clips left out, and then the changes to keep."""
    clips, first = load_clips(list(datasets)), vary(presets[0], {})
    kept: dict[str, Any] = {}

    def measure(changes: dict[str, Any]) -> np.ndarray:
        return np.mean([four_way(clips, vary(preset, changes))[:, 0] for preset in presets], axis=0)

    best = measure(kept)
    for name in names or first.tuning._fields:
        now = getattr(first.tuning if name in first.tuning._fields else first, name)
        variants = [kept, *(kept | {name: round(now * scale, 4)} for scale in (1 / factor, factor))]
        scores = np.array([best, *map(measure, variants[1:])])
        gain, winner = held_out_gain(scores), scores.mean(axis=1).argmax()
        click.echo(
            f"{name} = {now}: AUC now, lower, higher {scores.mean(axis=1).round(4)}, held out {gain:+.4f}"
        )
        if gain > least:
            kept, best = variants[winner], scores[winner]
    click.echo(f"Keep {kept}")


if __name__ == "__main__":
    main()
