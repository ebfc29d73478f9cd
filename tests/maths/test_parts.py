"""The constrained, colour, appearance, scale, background and path kernels against plain NumPy."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates, uniform_filter

from tests.engine.scenes import texture
from tests.maths.plain import orientation_channels
from tracker import Box
from tracker.maths.compute.fourier import Fourier, recentre, transform, unpack
from tracker.maths.features import signature
from tracker.maths.features.channels import HOG, box_window, built_in, cosine_window
from tracker.maths.features.frame import FrameFormat
from tracker.maths.features.patch import Pose, sample
from tracker.maths.filters import background, constrained, histogram, path, scale
from tracker.maths.filters.appearance import describe, similarity
from tracker.maths.filters.overview import likely_places
from tracker.maths.filters.response import box_mean, label_spectrum

fft, ifft = np.fft.fft2, np.fft.ifft2


def picture_of(frame):
    return FrameFormat.of(frame, Box(0, 0, 9, 9)).read(frame)


def test_the_constrained_filter_equals_plain_numpy_on_unpacked_channels():
    shape, cells = (5, 12, 9), 12 * 9
    x, z = np.random.default_rng(7).normal(size=(2, *shape)).astype(np.float32)
    taper, box, label = cosine_window(12, 9), box_window(12, 9, 4.5, 3.0), label_spectrum(12, 9, 0.8)
    fourier, constraint = Fourier(*shape, "pyfftw"), constrained.make_constraint(np.float32(label), box, 0.05)
    work, (compiled, spectrum) = fourier.work, np.zeros((2, 3, cells), np.complex64)
    window, inside, y_hat = (a.reshape(12, 9) for a in (taper, box, label))

    def fit(x_hat, prior, mu, damping=1):
        error = y_hat - (x_hat.conj() * prior).sum(axis=0)
        return prior + x_hat * error / (damping * (abs(x_hat) ** 2).sum(axis=0) + mu * cells)

    def assert_filter_is(f_hat):
        np.testing.assert_allclose(unpack(compiled, *shape), ifft(f_hat).real.transpose(1, 2, 0), atol=1e-6)

    x_hat, g_hat, dual = fft(x * window), 0, 0
    for step in range(6):
        f_hat = fit(x_hat, g_hat - dual, 1.5**step)
        g_hat = fft(inside * ifft(f_hat + dual))
        dual = (dual + f_hat - g_hat) / 1.5
    transform(work, x.reshape(5, -1), taper, spectrum)
    constrained.solve_constrained(work, constraint, spectrum, compiled)
    assert_filter_is(f_hat)

    response = np.empty(cells, np.float32)
    transform(work, z.reshape(5, -1), taper, spectrum)
    constrained.respond_constrained(work, compiled, spectrum, response)
    expected = ifft((f_hat.conj() * fft(z * window)).sum(axis=0)).real
    np.testing.assert_allclose(response, expected.ravel(), atol=1e-5)

    recentre(work, spectrum, 1.0, -2.0)
    constrained.train_constrained(work, constraint, 0.02, compiled)
    stepped = fit(fft(np.roll(z * window, (-1, 2), (1, 2))), f_hat, 0.3 / 0.02, damping=2)
    assert_filter_is(fft(ifft(stepped) / (1 + 0.05 * (1 - inside))))


@pytest.mark.parametrize("planes", [1, 3])
def test_the_histogram_equals_plain_numpy(planes):
    rng = np.random.default_rng(8)
    patch = rng.random((planes, 64, 48), np.float32) / 4
    patch[:, 20:44, 16:32] += 0.15
    learned, compiled_bins = histogram.empty_histogram(planes), np.zeros((32, 24), np.uint32)
    histogram.quantise(patch, 2, compiled_bins)
    histogram.count(compiled_bins, (0.0, 0.0), (6 / 16, 4 / 12), (1.0, 1.0), learned)

    levels = 32 if planes == 1 else 12
    bins = np.ravel_multi_index((patch[:, ::2, ::2] * levels).astype(int), [levels] * planes)
    y, x = np.mgrid[:32, :24]
    v, u = (y - 15.75) / 6, (x - 11.75) / 4
    inside = (abs(u) <= 1) & (abs(v) <= 1)
    around = ~inside & (y >= 4) & (y <= 26) & (x >= 2) & (x <= 20)
    target, rest = (
        np.bincount(bins.ravel(), weights.ravel() / weights.sum(), levels**planes)
        for weights in (inside * (1 - (u * u + v * v) / 2), around)
    )
    np.testing.assert_allclose(learned[:2], [target, rest], atol=1e-6)

    odds = ((target + 5e-5) / (target + rest + 1e-4))[bins].reshape(16, 2, 12, 2).mean(axis=(1, 3))
    score = np.array([np.roll(odds, (-i, -j), (0, 1))[5:11, 4:8].mean() for i, j in np.ndindex(16, 12)])
    response, cells, fourier = (
        rng.random(192, np.float32),
        np.zeros(192, np.float32),
        Fourier(2, 16, 12, "pyfftw"),
    )
    expected = response * (0.3 + 1.4 * score)
    histogram.odds_map(compiled_bins, learned.odds, 12, cells)
    spectrum = histogram.box_mean_spectrum(box_window(16, 12, 6.0, 4.0), 16, 12)
    histogram.weigh(fourier.work, cells, spectrum, response, 0.7)
    np.testing.assert_allclose(response, expected, atol=1e-5)
    assert score.argmax() == 0
    assert box_mean(cells, 12, 1.0, 2.0, 6.0, 4.0) == pytest.approx(score[14], abs=1e-5)


def test_the_overview_equals_plain_numpy():
    frame, learned, places = texture(2, 30, 45), histogram.empty_histogram(3), np.empty((2, 3))
    learned.target[:], learned.around[:] = np.random.default_rng(1).random((2, 12**3)) ** 4 / 50
    patch = np.empty((3, 30, 45), np.float32)
    likely_places(picture_of(frame), Pose(22.5, 15.0, 45.0, 30.0), patch, learned, places)
    bins = np.ravel_multi_index((patch * 12).astype(int).clip(0, 11), [12] * 3)
    common = np.bincount(bins.ravel(), minlength=12**3) / bins.size
    odds = (learned.target / (learned.target + learned.around + 2 * common + 2e-3))[bins]
    inner, outer = (uniform_filter(odds, side, mode="constant") * side**2 for side in (3, 7))
    merit = inner / 9 - 0.5 * (outer - inner) / 40
    for place in places:
        row, column = np.unravel_index(merit.argmax(), merit.shape)
        assert place == pytest.approx((column + 0.5, row + 0.5, merit.max()), abs=1e-5)
        merit[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = 0


def test_appearance_is_the_correlation_of_the_features_in_the_box():
    features = built_in(HOG, np.zeros((1, 56, 64), np.float32))
    features.channels[:] = np.random.default_rng(9).random((31, 14 * 16))

    def box(down, right):
        y, x = (np.mgrid[:8, :8] - 3.5) / 8
        points = 6.5 + down + 6 * y, 7.5 + right + 7 * x
        values = np.array(
            [map_coordinates(c.reshape(14, 16), points, order=1).ravel() for c in features.channels]
        )
        return (values - values.mean(axis=1, keepdims=True)).ravel()

    here, there = np.zeros((2, 31 * 64), np.float32)
    describe(features, 6.0, 7.0, 0.0, 0.0, here)
    describe(features, 6.0, 7.0, 0.4, -0.3, there)
    assert similarity(here, there) == pytest.approx(np.corrcoef(box(0, 0), box(0.4, -0.3))[0, 1], abs=1e-5)


@pytest.mark.parametrize("truth", [(0.5, 0.0, 0.0), (0.0, -0.4, 0.0), (-0.3, 0.2, 0.4)])
def test_the_tiles_equal_plain_numpy_and_find_size_shape_and_angle(truth):
    picture = picture_of(texture(1, 200, 200))

    def stepped(pose, size, shape, turn):
        w, h = np.exp(0.06 * (size + shape)), np.exp(0.06 * (size - shape))
        return pose._replace(w=pose.w * w, h=pose.h * h, angle=pose.angle + 0.06 * turn)

    def plain(pose):
        strip = np.empty((1, 32, 7 * 32), np.float32)
        for t, steps in enumerate([(0, 0, 0), *(sign * axis for axis in np.eye(3) for sign in (1, -1))]):
            sample(picture, stepped(pose._replace(w=1.4 * pose.w, h=1.4 * pose.h), *steps), strip, 32 * t, 32)
        cells = orientation_channels(strip).reshape(9, 8, 7, 8).transpose(2, 0, 1, 3)
        fade = np.outer(*[np.hanning(10)[1:-1]] * 2) ** 0.3
        flat = ((cells - cells.mean(axis=(2, 3), keepdims=True)) * fade).reshape(7, -1)
        return np.array([flat[0], *((flat[1::2] - flat[2::2]) / 2)]) / np.linalg.norm(flat[0])

    true, sizes = Pose(100.0, 100.0, 30.0, 26.0), scale.empty_sizes(True)
    off, (_, tiles, steps) = stepped(true, *np.negative(truth)), sizes
    scale.cut_tiles(picture, true, sizes.template)
    scale.cut_tiles(picture, off, tiles)
    x, z = plain(true), plain(off)
    np.testing.assert_allclose(tiles, z, atol=1e-4)
    scale.align(sizes, 0.5)
    curve = np.sqrt(((x[1:] ** 2).sum(axis=1) + 1e-4) * ((z[1:] ** 2).sum(axis=1) + 1e-4))
    expected = (z[1:] @ x[0] - x[1:] @ z[0]) / 2 / curve * ((x[1:] * z[1:]).sum(axis=1) / curve) ** 0.5
    np.testing.assert_allclose(steps, expected, atol=1e-3)
    np.testing.assert_allclose(steps, truth, atol=0.2)
    scale.learn_tiles(sizes, 0.25)
    z[0] += steps @ z[1:]
    np.testing.assert_allclose(sizes.template, 0.75 * x + 0.25 * z, atol=1e-4)


def test_the_background_equals_plain_numpy_as_it_slides():
    scene = texture(3, 100, 100) // 2
    plate, seen = (
        kind(*background.empty_lattice(3)) for kind in (background.Background, background.Difference)
    )
    later, window, moved = scene.copy(), Pose(50.0, 50.0, 48.0, 48.0), Pose(53.0, 48.0, 48.0, 48.0)
    later[30:36, 32:40] += np.arange(8, dtype=np.uint8)[:, None] * 5
    background.start_background(picture_of(scene), window, Pose(50.0, 50.0, 10.0, 10.0), plate)
    assert background.compare(picture_of(later), moved, plate, seen)
    known, area = np.zeros((100, 100), bool), np.s_[24:72, 29:77]
    known[26:74, 26:74], known[44:57, 44:57] = True, False
    change = np.where(known, ((later - scene).max(axis=2) / 255 / 0.05 - 1).clip(0, 1), -1)[area]
    np.testing.assert_allclose(seen.change, change.ravel(), atol=1e-4)

    weights = np.empty(48 * 48, np.float32)
    background.keep_what_moved(seen, moved, 48, 0.25, weights)
    grown = (3 * uniform_filter((3 * uniform_filter(abs(change), (1, 3))).clip(0, 1), (3, 1))).clip(0, 1)
    np.testing.assert_allclose(
        weights.reshape(48, 48)[1:-1, 1:-1], (0.25 + 0.75 * grown)[1:-1, 1:-1], atol=1e-4
    )

    background.learn_background(picture_of(later), moved, Pose(60.0, 60.0, 5.0, 5.0), seen, 0.1, plate)
    rates = np.where(change < 0, 1, 0.1)[..., None]
    expected, clear = (scene[area] + rates * (later - scene)[area]) / 255, np.ones((48, 48), bool)
    clear[33:40, 28:35] = False  # The target's place, which is not learned.
    np.testing.assert_allclose(plate.colours.T.reshape(48, 48, 3)[clear], expected[clear], atol=1e-5)
    assert np.array_equal(plate.known.reshape(48, 48), clear | (change >= 0))
    assert not background.compare(picture_of(np.roll(scene, 4, axis=1)), moved, plate, seen)


@pytest.mark.parametrize(
    ("velocity", "gravity"), [((0.0, 0.0), 0.0), ((3.0, -1.0), 0.0), ((6.0, -30.0), 2.0)]
)
def test_the_path_forecasts_rest_a_glide_and_a_throw(velocity, gravity):
    def place(t):
        return np.add(np.multiply(velocity, t), (0, gravity * t * t / 2))

    models = path.new_path(0.0, 0.0)
    for t in range(1, 30):
        path.observe(models, *place(t), 20.0, False)
    assert path.forecast(models)[0] == pytest.approx(place(30), abs=1.0)
    assert path.forecast(models)[1] == pytest.approx(np.add(velocity, (0, gravity * 29)), abs=1.0)
    for _ in range(2):
        path.coast(models, 1.0)
    assert path.forecast(models)[0] == pytest.approx(place(32), abs=4.0)


def plain_signature(picture, pose, gain=1.0):
    patch = np.empty((3, 30, 32), np.float32)
    sample(picture, pose._replace(w=2 * pose.w, h=1.25 * pose.h), patch, 0, 32)
    blue, green, red = patch.reshape(3, -1)[:, signature.POINTS] * gain
    hues = (3 + 3 * d / (abs(d) + 0.12) for d in (red - green, (red + green) / 2 - blue))
    shares = [np.maximum(1 - abs(at[:, None] - np.arange(7)), 0) for at in (2 * (blue + green + red), *hues)]
    counts = np.einsum("np,na,nb,nc->pabc", np.eye(5)[signature.PARTS], *shares).reshape(5, -1)
    inside, around = counts[:4].mean(axis=0) / counts[0].sum(), counts[4] / counts[4].sum()
    own = counts[:4] * (inside / (inside + around + 1e-9)) ** 3
    return np.sqrt(own / own.sum(axis=1, keepdims=True) / 4).ravel()


def test_the_signature_equals_plain_numpy_and_outlasts_a_shadow():
    frame, pose = texture(4, 120, 120) // 4 * 3, Pose(60.0, 55.0, 30.0, 50.0)
    (marked, seen), picture = np.empty((2, signature.SIZE), np.float32), picture_of(frame)
    light = signature.sign(picture, pose, 0.0, marked)
    np.testing.assert_allclose(marked, plain_signature(picture, pose), atol=1e-3)
    aside = pose._replace(x=75.0)
    expected = plain_signature(picture, aside) @ marked
    assert signature.likeness(picture, aside, marked, light, seen) == pytest.approx(expected, abs=1e-3)
    shaded = picture_of(frame // 3)
    assert (
        plain_signature(shaded, pose) @ marked
        < 0.6
        < 0.95
        < signature.likeness(shaded, pose, marked, light, seen)
    )
