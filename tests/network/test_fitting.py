import click
import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import clips, fit_neural
from benchmarks.fit_neural import FOLDS, Examples, Pass, fit_folds, fit_logistic
from tests.bench.clips import write_otb
from tracker.engine.network import rules
from tracker.engine.network.nanotrack import chance_of


def examples(weights, bias, count, seed=0):
    rng = np.random.default_rng(seed)
    signs = rng.normal(0.5, 1, (count, len(weights)))
    return Examples(signs, 1.0 * (rng.random(count) < chance_of(signs @ weights + bias)), np.ones(count))


def test_known_weights_are_recovered():
    weights, bias = fit_logistic(examples([1.0, -0.5, 0.0], 0.3, 50_000))
    assert [*weights, bias] == pytest.approx([1.0, -0.5, 0.0, 0.3], abs=0.05)


def test_a_rule_with_no_example_is_named():
    with pytest.raises(click.UsageError, match="no example"):
        fit_logistic(examples([1.0], 0.0, 0))


def test_a_fold_never_learns_from_its_own_clips():
    def clip(seed):
        parts = tuple(examples(np.ones(len(rule.weights)), 0.0, 200, seed) for rule in rules.FITTED)
        return [Pass("forwards", range(0), *np.zeros((3, 0)), parts)]

    passes = [clip(seed) for seed in range(2 * FOLDS)]
    before, after = fit_folds(passes), fit_folds([clip(99), *passes[1:]])
    assert [old == new for old, new in zip(before, after, strict=True)] == [True] + [False] * (FOLDS - 1)


@pytest.mark.slow
def test_the_script_prints_rules_that_can_be_pasted(weights, tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "CACHE", tmp_path / "decoded")
    for number in range(FOLDS):
        write_otb(tmp_path / "set" / f"Square{number}", 65)
    output = CliRunner().invoke(fit_neural.main, [str(tmp_path / "set"), "--rounds", "1"]).output
    pasted = dict(vars(rules))
    exec(output.splitlines()[-1], pasted)
    assert pasted["FITTED"] != rules.FITTED
    assert [type(rule.weights) for rule in pasted["FITTED"]] == [type(rule.weights) for rule in rules.FITTED]
