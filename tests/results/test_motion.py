"""Motion from known paths, with a tracker's jitter on them."""

import numpy as np
import pytest
from scipy.signal import savgol_filter

from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.motion import motion_table
from tracker.results.measuring.smoothing import _savitzky_golay
from tracker.results.measuring.summary import sentences, summary_table


def track(times, x, y, id=1, jitter=0.0):
    noise = np.random.default_rng(id).normal(0, jitter, (2, len(times)))
    frames = np.arange(len(times))
    return {
        "frame": frames,
        "time": times,
        "id": np.full(len(times), id),
        "cx": x + noise[0],
        "cy": y + noise[1],
        **dict.fromkeys("wh", np.full(len(times), 16.0)),
        "doubt": np.zeros(len(times), bool),
    }


def measure(*tracks, taken=None, **flags):
    """`taken` is when each frame's picture was, if some are repeated."""
    table = {name: np.concatenate([each[name] for each in tracks]) for name in tracks[0]}
    order = np.argsort(table["frame"], kind="stable")
    same = np.zeros(len(order), bool) if taken is None else np.diff(taken, prepend=-1) == 0
    table = {name: column[order] for name, column in table.items()}
    return motion_table(table, Calibration.parse(**flags), (500, 5000), same.__getitem__)


def summed(*tracks, **flags):
    table = summary_table("", measure(*tracks, **flags), {}, Calibration.parse(**flags))
    return {name: column[0] for name, column in table.items()} | {"said": next(sentences(table))}


@pytest.mark.parametrize("steps", [[1 / 30] * 30, [1 / 240] * 240, [1 / 60, 1 / 20, 1 / 30] * 10])
def test_a_throw_gives_g_on_every_frame_up_to_both_ends(steps):
    t = np.cumsum(steps)
    motion = measure(
        track(t, 200 * t, 450 - 100 * (5 * t - 9.81 / 2 * t**2), jitter=0.2), ruler="0,0,100,0,1m"
    )
    np.testing.assert_allclose(motion["ay"], -9.81, rtol=0.01)
    np.testing.assert_allclose(motion["speed"], np.hypot(2, 5 - 9.81 * t), atol=0.03)
    assert set(motion["unit"]) == {"m"}


def test_smoothing_keeps_a_quick_swing():
    t = np.arange(300) / 30
    motion = measure(track(t, 100 * np.sin(2 * np.pi * t), 0, jitter=0.2))
    for name, truth in (
        ("vx", np.cos(2 * np.pi * t) * 2 * np.pi),
        ("ax", -np.sin(2 * np.pi * t) * 4 * np.pi**2),
    ):
        assert np.std(motion[name] / 100 - truth) < 0.06 * np.std(truth)
    assert motion["distance"][-1] == pytest.approx(4000 - 100 * np.sin(2 * np.pi / 30), rel=0.01)


@pytest.mark.parametrize("fps", [30, 240])
def test_a_bounce_does_not_disturb_the_flights_beside_it(fps):
    t = np.arange(4 * fps) / fps
    flight = t % 1.1
    height = 200 * 9.81 / 2 * flight * (1.1 - flight)
    motion = measure(track(t, 50 * t, 450 - height, jitter=0.3), ruler="0,0,200,0,1m")
    np.testing.assert_allclose(motion["ay"][(flight > 0.2) & (flight < 0.9)], -9.81, rtol=0.02)
    np.testing.assert_allclose(motion["y"], (50 + height) / 200, atol=0.01)


def test_a_pause_in_the_recording_is_not_smoothed_over():
    steps = np.arange(40.0)
    motion = measure(track(steps + 1000 * (steps >= 20), 3 * steps, 0))
    np.testing.assert_allclose(motion["vx"], 3)


def test_jitter_adds_little_distance_to_a_target_at_rest():
    assert measure(track(np.arange(600) / 30, 50, 50, jitter=0.3))["distance"][-1] < 1


@pytest.mark.parametrize("absent", [False, True])
def test_nothing_is_smoothed_across_a_loss_and_a_leap_is_not_travelled(absent):
    t = np.arange(22.0)
    gap = (t == 10) | (t == 11)
    table = track(t, np.where(gap, np.nan, np.where(t < 10, t, 500 - 2 * t)), 0)
    motion = measure({name: column[~gap] for name, column in table.items()} if absent else table)
    blank = [] if absent else [np.nan] * 2
    np.testing.assert_allclose(motion["vx"], [1] * 10 + blank + [-2] * 10)
    assert motion["distance"][-1] == pytest.approx(9 + 18)


@pytest.mark.parametrize("count", range(8))
def test_a_short_track_gives_only_what_it_can(count):
    t = np.arange(float(count))
    motion = measure(track(t, 3 * t, 0))
    for name, truth, needs in (("x", 3 * t, 1), ("vx", 3, 2), ("ax", 0, 3)):
        np.testing.assert_allclose(motion[name], truth if count >= needs else np.nan, atol=1e-9)


def test_a_target_as_the_origin_cancels_a_shaking_camera():
    t = np.arange(40) / 20
    shake = np.random.default_rng(0).normal(0, 20, 40)
    landmark = track(t, np.where(t == 1, np.nan, 50 + shake), 300 + shake, id=4)
    motion = measure(track(t, 60 + 10 * t + shake, 200 + shake), landmark, origin="4")
    rows = motion["id"] == 1
    for name, truth in (("x", 10 + 10 * t), ("y", 100), ("speed", 10)):
        np.testing.assert_allclose(motion[name][rows], np.where(t == 1, np.nan, truth))


def converted(filmed, played, seconds, phase=0.0):
    """The times of a converted video's frames, and those at which their pictures were taken."""
    times = np.arange(round(seconds * played)) / played
    return times, np.floor(times * filmed + phase + 1e-9) / filmed


@pytest.mark.parametrize("phase", [0, 0.5])
@pytest.mark.parametrize(
    "rates", [(24, 30), (25, 30), (30, 60), (25, 60), (20, 30), (25, 29.97), (29.97, 60), (12, 60), (50, 60)]
)
def test_repeated_pictures_are_no_new_moments(rates, phase):
    times, taken = converted(*rates, 8, phase)
    steady = measure(track(times, 300 * taken, 0, jitter=0.2), taken=taken, ruler="0,0,200,0,1m")
    np.testing.assert_allclose(steady["speed"], 1.5, rtol=0.03)
    times, taken = converted(*rates, 1.3, phase)
    throw = measure(
        track(times, 0, 200 * (9.81 / 2 * taken**2 - 6 * taken), jitter=0.2),
        taken=taken,
        ruler="0,0,200,0,1m",
    )
    assert np.median(throw["ay"]) == pytest.approx(-9.81, rel=0.03)


def test_a_camera_that_stalls_and_catches_up_leaves_the_speed_steady():
    times = np.arange(90) / 30
    taken = times.copy()
    taken[[11, 30, 31, 58, 70]] = times[[10, 29, 29, 57, 69]]
    np.testing.assert_allclose(
        measure(track(times, 300 * taken, 0, jitter=0.2), taken=taken)["speed"], 300, rtol=0.02
    )


def test_a_target_that_really_rests_is_still_and_its_time_passes():
    times = np.arange(90) / 30
    motion = measure(track(times, 300 * (times.clip(0, 1) + times.clip(2) - 2), 0))
    np.testing.assert_allclose(
        motion["speed"][np.r_[:26, 35:56, 65:90]], [300] * 26 + [0] * 21 + [300] * 25, atol=10
    )


def test_distance_goes_on_across_pictures_that_are_missing():
    times = np.r_[:20, 40:60] / 30
    assert measure(track(times, 30 * times, 0))["distance"][-1] == pytest.approx(59)


@pytest.mark.parametrize(("period", "slowing"), [(6, 0), (10, 0), (25, 0), (100, 0), (10, 0.1), (25, 0.1)])
def test_a_wheel_gives_its_speed_and_acceleration(period, slowing):
    frames = np.arange(300)
    turns = 2 * np.pi / period * frames * (1 - slowing * frames / 600)
    rate = 2 * np.pi / period * (1 - slowing * frames / 300) * 30
    wobble = 85 + 0.8 * np.sin(2 * turns + 1)  # A box wanders as its target turns.
    motion = measure(
        track(frames / 30, 200 + wobble * np.cos(turns), 200 + wobble * np.sin(turns), jitter=0.5)
    )
    assert np.mean(abs(motion["speed"] / (85 * rate) - 1) < 0.03) > 0.95
    assert np.mean(abs(np.hypot(motion["ax"], motion["ay"]) / (85 * rate**2) - 1) < 0.1) > 0.95


def test_distance_bridges_a_short_loss_and_leaves_out_a_doubted_leap():
    t = np.arange(40.0)
    hidden = np.where((t > 10) & (t < 20), np.nan, 20 + 5 * t)
    assert measure(track(t / 30, hidden, 0))["distance"][-1] == pytest.approx(195)
    slipped = track(t / 30, 20 + 5 * t + 14 * (t >= 20), 0) | {"doubt": t >= 20}
    assert measure(slipped)["distance"][-1] == pytest.approx(190)


@pytest.mark.parametrize(("count", "window"), [(40, 5), (40, 40), (9000, 129)])
@pytest.mark.parametrize("degree", [2, 3])
def test_the_filter_is_scipys(count, window, degree):
    line = np.random.default_rng(0).normal(0, 1, count).cumsum()
    for order in range(3):
        expected = savgol_filter(line, window, degree, order)
        np.testing.assert_allclose(_savitzky_golay(line, window, degree, order), expected, atol=1e-6)


def test_a_target_that_moves_in_jerks_keeps_them_if_the_pictures_are_new():
    frames = np.arange(90)
    speed = measure(track(frames / 30, 12 * (frames // 3), 0, jitter=0.2))["speed"]
    assert np.ptp(speed[10:-10]) > 100


def test_the_pictures_are_not_asked_about_a_path_without_halts():
    t = np.arange(60) / 30
    motion = motion_table(track(t, 300 * t, 0, jitter=0.2), Calibration(), (500, 5000), pytest.fail)
    np.testing.assert_allclose(motion["speed"], 300, rtol=0.01)


@pytest.mark.parametrize("wrong", [(40, 450), (200, 150), (500, 420)])
@pytest.mark.parametrize(
    ("lost", "elsewhere"),
    [
        ([20], [21]),
        ([1], [0]),
        ([9, 11], [10]),
        ([9], [10]),
        ([], [10]),
        ([8, 11], [9, 10]),
        ([], [9, 10, 11]),
    ],
)
def test_a_few_sure_boxes_on_something_else_add_no_distance(lost, elsewhere, wrong):
    t = np.arange(22) / 30
    path = np.c_[60 + 560 * t, 400 - 920 * t + 981 * t**2]
    on = np.setdiff1d(np.arange(22), lost + elsewhere)
    truth = np.hypot(*np.diff(path[on], axis=0).T).sum()
    path[lost], path[elsewhere] = np.nan, wrong
    summary = summed(track(t, *path.T))
    assert summary["distance"] == pytest.approx(truth, rel=0.01) and summary["top_speed"] < 1100


@pytest.mark.parametrize("period", [6, 8, 12])
def test_a_quick_swing_of_several_boxes_sizes_is_no_detour(period):
    frames = np.arange(60)
    motion = measure(track(frames / 30, 200 + 90 * np.sin(2 * np.pi * frames / period), 10 * frames))
    assert np.isfinite(motion["speed"]).all()


def test_a_target_that_is_seen_on_every_other_frame_goes_its_whole_way():
    frames = np.arange(21)
    assert summed(track(frames / 30, np.where(frames % 2, np.nan, 20 * frames), 0))["distance"] == 400


def test_mean_speed_is_that_of_the_sure_frames():
    frames = np.arange(40)
    steady = track(frames / 30, 2 * frames, 0)
    lost = steady | {"cx": np.where(frames < 8, 2 * frames, np.nan)}
    doubted = track(frames / 30, 2 * frames + 5 * (frames - 20).clip(0), 0) | {"doubt": frames > 15}
    for table in ({name: column[:8] for name, column in steady.items()}, lost, doubted):
        summary = summed(table)
        assert summary["mean_speed"] == pytest.approx(60, rel=0.02)
        assert summary["mean_speed"] <= summary["top_speed"]


def test_mean_speed_goes_by_time_and_not_by_frames_or_pauses():
    t = np.r_[np.arange(60) / 60, 1 + np.arange(20) / 20]
    assert summed(track(t, 30 * t**2, 0))["mean_speed"] == pytest.approx(30 * t[-1], rel=0.02)
    paused = np.where(np.arange(600) < 300, 0, 1000) + np.arange(600) / 30
    assert summed(track(paused, np.arange(600).clip(300), 0))["mean_speed"] == pytest.approx(15, rel=0.03)


def test_a_zone_counts_from_the_first_sight_and_through_a_later_loss():
    frames = np.arange(60)
    seen = (frames >= 30) & (frames < 50)
    summary = summed(track(frames / 30, np.where(seen, 50, np.nan), 50), zones=["a=0,0,99,99"])
    assert (summary["seconds_in_a"], summary["entries_to_a"]) == (pytest.approx(1), 0)


@pytest.mark.parametrize("zone", ["104,0,106,99", "104,0,106,0,112,99,110,99"])
def test_a_target_that_steps_over_a_thin_zone_enters_it_but_one_that_leaps_does_not(zone):
    frames = np.arange(21)
    to_and_fro = summed(track(frames / 30, 200 - 20 * abs(frames - 10), 50), zones=[f"a={zone}"])
    assert (to_and_fro["seconds_in_a"], to_and_fro["entries_to_a"]) == (0, 2)
    assert (
        summed(track(frames / 30, frames + 400 * (frames > 10), 50), zones=[f"a={zone}"])["entries_to_a"] == 0
    )


def test_wavering_on_a_zones_border_is_one_entry():
    frames = np.arange(200)
    x = (80 + frames).clip(0, 100) + 0.6 * np.sin(frames) + (frames - 180).clip(0)
    assert summed(track(frames / 30, x, 50), zones=["a=100,0,200,99"])["entries_to_a"] == 1


@pytest.mark.parametrize("x", [[5.0], [np.nan] * 3, [5, np.nan, np.nan]])
def test_a_figure_that_is_not_known_is_left_out_of_the_sentence(x):
    said = summed(track(np.arange(len(x)) / 30, np.array(x), 0), zones=["a=0,0,9,9"])["said"]
    assert "nan" not in said and "too few sure frames for a speed" in said
