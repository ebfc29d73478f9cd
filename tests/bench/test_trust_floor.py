"""A project may not become less trustworthy, nor its review longer, unnoticed.

Each bound lies a little beyond the figure that was measured, since another CPU's rounding can flip a clip.
"""

import numpy as np
import pytest

from tracker.bench.datasets.crowds import SHORTEST_STAY
from tracker.bench.datasets.load import load_dataset
from tracker.bench.report.scores import trust_shares
from tracker.bench.run.keyframes import marked_project, review, rows_of
from tracker.bench.run.protocols import plan_runs
from tracker.results.table import BOX, DOUBT, FOUND


def shares(project, truth):
    rows = rows_of(project, len(truth))
    both = trust_shares(rows[:, BOX], rows[:, FOUND] > 0, rows[:, DOUBT] > 0, truth)
    return both["sure_but_wrong"], both["sure_and_right"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "prefix", "most_wrong", "least_right", "most_answers", "least_reviewed"),
    [("field", "", 0.025, 0.37, 2.5, 0.77), ("crowd", "TUD", 0.05, 0.34, 3.0, 0.63)],
)
def test_sure_frames_are_right_and_a_review_is_short(
    request, name, prefix, most_wrong, least_right, most_answers, least_reviewed
):
    rows = []
    for sequence in load_dataset(request.getfixturevalue(name)).sequences:
        if sequence.name.startswith(prefix) and sequence.visible.sum() >= SHORTEST_STAY:
            for run in plan_runs(sequence, "review"):
                project = marked_project(sequence, run)
                project.solve()
                before = shares(project, sequence.boxes)
                rows.append((*before, len(review(project, sequence.boxes)), *shares(project, sequence.boxes)))
    wrong, right, answers, wrong_after, right_after = means = np.mean(rows, axis=0)
    print(f"Wrong, right, answers, wrong and right after them: {means.round(3)}")
    assert max(wrong, wrong_after) <= most_wrong and right >= least_right
    assert answers <= most_answers and right_after >= least_reviewed
