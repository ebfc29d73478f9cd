"""Fit the weights of the `neural` preset's rules, and score them on clips that were left out of the fit.

The rules steer the network, so they change the signs from which they are fitted. Each round therefore tracks
every clip anew, with weights that were fitted to the other clips' signs in the round before.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from benchmarks.clips import Clip, load_clips
from benchmarks.trials import plan_trials
from tracker.base.box import Box, iou
from tracker.bench.report.scores import POOR_OVERLAP, RIGHT_OVERLAP, WRONG_OVERLAP, Curves, flag_errors
from tracker.bench.run.protocols import plan_runs
from tracker.bench.run.workers import one_thread
from tracker.engine.config import Config
from tracker.engine.network.nanotrack import chance_of
from tracker.engine.network.rules import FITTED, Rule, Rules
from tracker.engine.pair import Pair
from tracker.engine.presets import configure
from tracker.results.table import overlaps

FOLDS = 5
RIDGE = 0.002  # The penalty on the squared weights of signs that are scaled to a spread of 1.
SHORTEST = 100  # Frames. Each pass weighs the same in the fit, except that a shorter one weighs less.
HIDING_WEIGHT = 0.15  # Of a trial in which the target is covered, beside a pass over real footage.
FALSE_LOSS_COST = 1.5  # Beside that of a false find. A false loss also holds the box back.
_NEWTON_STEPS = 12


class Course(NamedTuple):
    """Frames to track through, with the truth. The target is covered in those that are `hidden`."""

    name: str
    frames: Iterable[np.ndarray]
    truth: np.ndarray
    hidden: range = range(0)


class Examples(NamedTuple):
    """Rows of one rule's signs, each with the right answer and its weight in the fit."""

    signs: np.ndarray
    answers: np.ndarray
    weights: np.ndarray


@dataclass(eq=False)
class Pass:
    """What the preset answered on one course, and the examples for each of its rules."""

    name: str
    hidden: range
    truth: np.ndarray
    boxes: np.ndarray
    found: np.ndarray
    examples: tuple[Examples, ...]


def courses(clip: Clip) -> Iterator[Course]:
    """The four ways through a clip, and the trials in which its target is covered."""
    frames = clip.frames()
    for run in plan_runs(clip.sequence, "four-way"):
        yield Course(run.name, map(frames.__getitem__, run.frames), clip.sequence.boxes[run.frames])
    for trial in plan_trials(clip.sequence):
        if trial.hidden:
            yield Course("hiding", trial.frames(), trial.truth, trial.hidden)


def track(course: Course, config: Config, rules: Rules) -> Pass:
    """Run the preset with those rules, and keep its signs."""
    frames = iter(course.frames)
    pair = Pair(config, next(frames), course.truth[0], rules=rules)
    results, visible = [pair.result], course.truth.copy()
    visible[course.hidden] = np.nan
    rows: dict[type, list[tuple[float, ...]]] = {type(rule.weights): [] for rule in rules}
    for frame, truth in zip(frames, visible[1:], strict=True):
        results.append(pair.step(frame))
        for signs, answer, weight in lessons(pair, truth):
            rows[type(signs)].append((*signs, answer, weight))
    share = (HIDING_WEIGHT if course.hidden else 1.0) / max(len(results), SHORTEST)
    tables = (
        np.reshape(own, (-1, len(rule.weights) + 2)) for own, rule in zip(rows.values(), rules, strict=True)
    )
    return Pass(
        course.name,
        course.hidden,
        course.truth,
        np.array([result.box for result in results]),
        np.array([result.found for result in results]),
        tuple(Examples(table[:, :-2], table[:, -2], table[:, -1] * share) for table in tables),
    )


def lessons(pair: Pair, truth: np.ndarray) -> Iterator[tuple[tuple[float, ...], bool, float]]:
    """The signs behind each judgement in the latest frame, the right answer, and how much it matters."""

    def fit(box: Box) -> float:
        return iou(box, Box(*truth)) if np.isfinite(truth).all() else 0.0

    verdict = pair.verdict
    assert verdict
    for look in pair.scout.looks:
        yield look.signs, fit(look.sighting.box) >= POOR_OVERLAP, 1.0
    for present, other, lead in pair.scout.contests:
        gain = fit(other) - fit(present)
        yield lead, gain > 0, abs(gain)
    if verdict.filters_box:
        gain = fit(verdict.filters_box) - fit(verdict.networks_box)
        yield verdict.choice, gain > 0, abs(gain)
    on_target = fit(verdict.box) >= WRONG_OVERLAP
    yield verdict.trust, on_target, FALSE_LOSS_COST if on_target else 1.0


def fit_logistic(examples: Examples) -> tuple[np.ndarray, float]:
    """The weights and the bias, by Newton's method."""
    if not examples.weights.any():
        raise click.UsageError("these clips give no example for one of the rules: add longer or harder ones")
    signs, answers, shares = examples.signs, examples.answers, examples.weights / examples.weights.sum()
    mean, spread = signs.mean(axis=0), np.maximum(signs.std(axis=0), 1e-6)
    inputs = np.column_stack([(signs - mean) / spread, np.ones(len(signs))])
    penalty, weights = RIDGE * np.diag([1.0] * len(mean) + [1e-3]), np.zeros(len(mean) + 1)
    for _ in range(_NEWTON_STEPS):
        chances = chance_of(inputs @ weights)
        slope = inputs.T @ (shares * (chances - answers)) + penalty @ weights
        curvature = (inputs.T * shares * chances * (1 - chances)) @ inputs + penalty
        weights -= np.linalg.solve(curvature, slope)
    return weights[:-1] / spread, float(weights[-1] - weights[:-1] @ (mean / spread))


def fit_rules(passes: Iterable[Pass]) -> Rules:
    """Each rule, from all the examples of it in those passes."""
    rules: list[Rule[Any]] = []
    for old, parts in zip(FITTED, zip(*(one.examples for one in passes), strict=True), strict=True):
        weights, bias = fit_logistic(Examples(*map(np.concatenate, zip(*parts, strict=True))))
        rules.append(Rule(type(old.weights)(*weights.round(2).tolist()), round(bias, 2)))
    return Rules(*rules)


def fit_folds(passes: list[list[Pass]]) -> list[Rules]:
    """From a list of passes for each clip. Clip n is in fold n % `FOLDS`, whose rules never see it."""
    return [
        fit_rules(one for number, own in enumerate(passes) if number % FOLDS != fold for one in own)
        for fold in range(FOLDS)
    ]


def summary(passes: list[Pass]) -> str:
    """One line of scores."""
    forwards = [one for one in passes if one.name == "forwards"]
    untouched, trials = [one for one in passes if not one.hidden], [one for one in passes if one.hidden]
    one_pass, four_way = (
        np.mean([Curves.of(one.boxes, one.truth).scores["auc"] for one in group])
        for group in (forwards, untouched)
    )
    wrong = np.mean([flag_errors(one.boxes, one.found, one.truth)["found_but_wrong"] for one in forwards])
    line = f"OPE {one_pass:.3f}  found but wrong {wrong:.1%}  four-way {four_way:.3f}"
    if not trials:
        return line
    on_target = [one.found & (overlaps(one.boxes, one.truth) > RIGHT_OVERLAP) for one in trials]
    back = np.mean([on[one.hidden.stop :].any() for one, on in zip(trials, on_target, strict=True)])
    flagged = np.mean([~one.found[one.hidden] for one in trials])
    return f"{line}  not found while hidden {flagged:.1%}  back after hiding {back:.1%}"


@click.command()
@click.argument("datasets", nargs=-1, required=True, type=Path)
@click.option("--rounds", default=2, type=click.IntRange(1), help="The first uses the present weights.")
@one_thread()
def main(datasets: tuple[Path, ...], rounds: int) -> None:
    """Print each round's scores, and then the weights that are fitted to all the clips."""
    clips, config, rules = load_clips(list(datasets)), configure("neural", {}), [FITTED] * FOLDS
    if len(clips) < FOLDS:
        raise click.UsageError(f"it takes at least {FOLDS} clips, and there are {len(clips)}")
    for number in range(rounds):
        passes = [
            [track(course, config, rules[place % FOLDS]) for course in courses(clip)]
            for place, clip in enumerate(clips)
        ]
        click.echo("With weights fitted on other clips:" if number else "With the present weights:")
        for dataset in dict.fromkeys(clip.dataset for clip in clips):
            own = [
                one
                for clip, ones in zip(clips, passes, strict=True)
                if clip.dataset == dataset
                for one in ones
            ]
            click.echo(f"  {dataset}  {summary(own)}")
        rules = fit_folds(passes)
    click.echo("For tracker/engine/network/rules.py:")
    click.echo(f"FITTED = {fit_rules(one for own in passes for one in own)!r}")


if __name__ == "__main__":
    main()
