"""The constrained, colour, appearance and scale kernels against plain NumPy."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from tests.features.plain import fhog
from tests.trackers.scenes import texture
from tracker import Box
from tracker.compute.fourier import Fourier, unpack
from tracker.features.frame import FrameFormat
from tracker.features.patch import Pose
from tracker.features.window import box_window, cosine_window
from tracker.filters.appearance import Appearance
from tracker.filters.constrained import ConstrainedFilter
from tracker.filters.histogram import Histogram
from tracker.filters.response import label_spectrum
from tracker.filters.scale import ScaleFilter

fft, ifft = np.fft.fft2, np.fft.ifft2


def test_the_constrained_filter_equals_plain_numpy_on_unpacked_channels():
    shape, cells = (5, 12, 9), 12 * 9
    x, z = np.random.default_rng(7).normal(size=(2, *shape)).astype(np.float32)
    taper, box, label = cosine_window(12, 9), box_window(12, 9, 4.5, 3.0), label_spectrum(12, 9, 0.8)
    compiled = ConstrainedFilter(Fourier(*shape, "pyfftw"), label, box, 0.05)
    window, inside, y_hat = (a.reshape(12, 9) for a in (taper, box, label))

    def fit(x_hat, prior, mu, damping=1):
        error = y_hat - (x_hat.conj() * prior).sum(axis=0)
        return prior + x_hat * error / (damping * (abs(x_hat) ** 2).sum(axis=0) + mu * cells)

    def assert_filter_is(f_hat):
        np.testing.assert_allclose(
            unpack(compiled.template, *shape), ifft(f_hat).real.transpose(1, 2, 0), atol=1e-6
        )

    x_hat, g_hat, dual = fft(x * window), 0, 0
    for step in range(6):
        f_hat = fit(x_hat, g_hat - dual, 1.5**step)
        g_hat = fft(inside * ifft(f_hat + dual))
        dual = (dual + f_hat - g_hat) / 1.5
    compiled.start(x.reshape(5, -1), taper)
    assert_filter_is(f_hat)

    response = np.empty((12, 9), np.float32)
    compiled.respond(z.reshape(5, -1), taper, response)
    np.testing.assert_allclose(response, ifft((f_hat.conj() * fft(z * window)).sum(axis=0)).real, atol=1e-5)

    compiled.learn(1.0, -2.0, 0.02)
    stepped = fit(fft(np.roll(z * window, (-1, 2), (1, 2))), f_hat, 0.3 / 0.02, damping=2)
    assert_filter_is(fft(ifft(stepped) / (1 + 0.05 * (1 - inside))))


@pytest.mark.parametrize("planes", [1, 3])
def test_the_histogram_equals_plain_numpy(planes):
    rng = np.random.default_rng(8)
    patch = rng.random((planes, 64, 48), np.float32) / 4
    patch[:, 20:44, 16:32] += 0.15
    histogram = Histogram(Fourier(2, 16, 12, "pyfftw"), patch, 6.0, 4.0)
    histogram.start()

    levels = 32 if planes == 1 else 16
    bins = np.ravel_multi_index((patch[:, ::2, ::2] * levels).astype(int), [levels] * planes)
    y, x = np.mgrid[:32, :24]
    v, u = (y - 15.75) / 6, (x - 11.75) / 4
    inside = (abs(u) <= 1) & (abs(v) <= 1)
    around = ~inside & (y >= 4) & (y <= 26) & (x >= 2) & (x <= 20)
    target, rest = (
        np.bincount(bins.ravel(), weights.ravel() / weights.sum(), levels**planes)
        for weights in (inside * (1 - (u * u + v * v) / 2), around)
    )
    np.testing.assert_allclose(histogram.counts, [target, rest], atol=1e-6)

    odds = ((target + 5e-5) / (target + rest + 1e-4))[bins].reshape(16, 2, 12, 2).mean(axis=(1, 3))
    score = np.array([np.roll(odds, (-i, -j), (0, 1))[5:11, 4:8].mean() for i, j in np.ndindex(16, 12)])
    response = rng.random((16, 12), np.float32)
    expected = response.ravel() * (0.3 + 1.4 * score) + 0.05 * score
    histogram.weigh(response)
    np.testing.assert_allclose(response.ravel(), expected, atol=1e-5)
    assert score.argmax() == 0


def test_appearance_is_the_correlation_of_the_features_in_the_box():
    channels = np.random.default_rng(9).random((5, 14 * 16), np.float32)

    def box(down, right):
        y, x = (np.mgrid[:8, :8] - 3.5) / 8
        points = 6.5 + down + 6 * y, 7.5 + right + 7 * x
        values = np.array([map_coordinates(c.reshape(14, 16), points, order=1).ravel() for c in channels])
        return (values - values.mean(axis=1, keepdims=True)).ravel()

    appearance = Appearance(channels, 14, 16, 6.0, 7.0)
    appearance.compare(0.0, 0.0)
    appearance.learn(1.0, 1.0)
    appearance.compare(1.5, 0.0)
    appearance.learn(0.5, 0.0)
    expected = [np.corrcoef(box(0.4, -0.3), known)[0, 1] for known in (box(0, 0) + box(1.5, 0), box(0, 0))]
    assert appearance.compare(0.4, -0.3) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("growth", [0.97, 1.0, 1.03])
def test_the_scale_filter_equals_plain_numpy(growth):
    picture = texture(1, 200, 200)
    frame, scale = FrameFormat.of(picture, Box(0, 0, 9, 9)).read(picture), ScaleFilter()

    def tiles():
        cells = fhog(scale.strip).reshape(31, 6, 5, 6).transpose(2, 0, 1, 3)
        fade = np.sqrt(np.hanning(8)[1:-1])
        flat = ((cells - cells.mean(axis=(2, 3), keepdims=True)) * np.outer(fade, fade)).reshape(5, -1)
        return flat / np.linalg.norm(flat, axis=1, keepdims=True)

    scale.start(frame, Pose(100.0, 100.0, 50.0, 40.0))
    x = tiles()
    found = scale.follow(frame, Pose(100.0, 100.0, 50 / growth, 40 / growth), learn=True)
    scores = np.array([np.diagonal(x @ tiles().T, d).mean() for d in range(-2, 3)])
    best = 1 + scores[1:4].argmax()
    a, b, _ = np.polyfit([-1, 0, 1], np.log(scores[best - 1 : best + 2]), 2)
    steps = (best - 2 - b / (2 * a)) * scores[best] ** 3
    assert found == pytest.approx(1.05**steps, abs=1e-4)
    assert found == pytest.approx(growth, abs=0.01)
    shifted = np.array([np.interp(np.arange(5) + steps, np.arange(5), feature) for feature in tiles().T]).T
    np.testing.assert_allclose(scale.tiles[1], 0.975 * x + 0.025 * shifted, atol=1e-4)
