"""Motion from known paths, with a tracker's jitter on them."""

import numpy as np
import pytest

from tracker.results.measuring.calibration import Calibration
from tracker.results.measuring.motion import motion_table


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


def measure(*tracks, **flags):
    table = {name: np.concatenate([each[name] for each in tracks]) for name in tracks[0]}
    order = np.argsort(table["frame"], kind="stable")
    return motion_table(
        {name: column[order] for name, column in table.items()}, Calibration.parse(**flags), (500, 5000)
    )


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
    steady = measure(track(times, 300 * taken, 0, jitter=0.2), ruler="0,0,200,0,1m")
    np.testing.assert_allclose(steady["speed"], 1.5, rtol=0.03)
    times, taken = converted(*rates, 1.3, phase)
    throw = measure(
        track(times, 0, 200 * (9.81 / 2 * taken**2 - 6 * taken), jitter=0.2), ruler="0,0,200,0,1m"
    )
    assert np.median(throw["ay"]) == pytest.approx(-9.81, rel=0.03)


def test_a_camera_that_stalls_and_catches_up_leaves_the_speed_steady():
    times = np.arange(90) / 30
    taken = times.copy()
    taken[[11, 30, 31, 58, 70]] = times[[10, 29, 29, 57, 69]]
    np.testing.assert_allclose(measure(track(times, 300 * taken, 0, jitter=0.2))["speed"], 300, rtol=0.02)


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
