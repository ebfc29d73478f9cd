"""`paper=True` against CSK and KCF written out in plain NumPy."""

import numpy as np
import pytest

from tests.engine.scenes import START, boxes, follow, moved, render, texture
from tests.maths.plain import fhog
from tracker import Box

fft, ifft = np.fft.fft2, np.fft.ifft2

# cell, padding, label, sigma, lambda, rate, degree
CSK = 1, 1.0, 1 / 16, 0.2, 1e-2, 0.075, 7
KCF = 4, 1.5, 0.1, 0.5, 1e-4, 0.02, 9
KCF_GREY = 1, 1.5, 0.1, 0.2, 1e-4, 0.075, 7


def plain_tracker(frames, box, features, kernel, parameters):
    cell, padding, label, sigma, lam, rate, degree = parameters
    step = 2 if box.w * box.h >= 100**2 else 1
    grid = (np.array([box.h, box.w]) // step * (1 + padding)).astype(int) // cell
    taper = np.outer(*map(np.hanning, grid))
    down, across = (np.fft.fftfreq(n, 1 / n) for n in grid)
    y_hat = fft(
        np.exp(-(down[:, None] ** 2 + across**2) / (2 * label**2 * box.w * box.h / (step * cell) ** 2))
    )

    def spectrum(frame, centre):
        size = grid * cell * step
        corner = np.floor(centre - size / 2 + 0.5).astype(int)
        rows, columns = ((corner[i] + np.arange(size[i])).clip(0, frame.shape[i] - 1) for i in (0, 1))
        grey = frame[np.ix_(rows, columns)] @ (0.114, 0.587, 0.299) / 255
        return fft(taper * features(grey.reshape(1, -1, step, size[1] // step, step).mean(axis=(2, 4))))

    def correlate(x_hat, z_hat):
        dot, n = ifft((x_hat.conj() * z_hat).sum(axis=0)).real, x_hat.size
        distance = (abs(x_hat) ** 2 + abs(z_hat) ** 2).sum() / dot.size - 2 * dot
        k = {
            "linear": dot / n,
            "polynomial": (dot / n + 1) ** degree,
            "gaussian": np.exp(-distance / sigma**2 / n),
        }
        return fft(k[kernel])

    def train(frame, centre):
        x_hat = spectrum(frame, centre)
        return x_hat, y_hat / (correlate(x_hat, x_hat) + lam)

    centre = np.array(box.center[::-1])
    template, alpha = train(frames[0], centre)
    for frame in frames[1:]:
        response = ifft(alpha * correlate(template, spectrum(frame, centre))).real
        row, column = np.unravel_index(response.argmax(), response.shape)
        centre = centre + np.array([down[row], across[column]]) * cell * step
        x_hat, new_alpha = train(frame, centre)
        template, alpha = (1 - rate) * template + rate * x_hat, (1 - rate) * alpha + rate * new_alpha
        yield centre[1] - box.w / 2, centre[0] - box.h / 2, box.w, box.h


@pytest.mark.parametrize("box", [START, Box(11, 150, 33, 27), Box(60, 50, 110, 101)])
@pytest.mark.parametrize(
    ("name", "features", "kernel", "parameters"),
    [
        ("csk", lambda grey: grey - 0.5, "gaussian", CSK),
        ("kcf", fhog, "gaussian", KCF),
        ("dcf", fhog, "linear", KCF),
        ("kcf:kernel=polynomial", fhog, "polynomial", KCF),
        ("kcf:features=grey", lambda grey: grey - grey.mean(), "gaussian", KCF_GREY),
    ],
)
def test_boxes_equal_those_of_a_plain_tracker(name, features, kernel, parameters, box):
    truth = [moved(box, 3.1 * i, round(8 * np.sin(i / 3)) + 0.1 * (i > 0)) for i in range(16)]
    frames = [render(at, sprite=texture(1, box.h, box.w)) for at in truth]
    results = follow(name, frames, box, paper=True)
    expected = list(plain_tracker(frames, box, features, kernel, parameters))
    np.testing.assert_allclose(boxes(results), expected, atol=1e-6)
    np.testing.assert_allclose(expected, truth[1:], atol=8)


def test_the_papers_trackers_never_give_up():
    results = follow("kcf", [render(START), np.zeros_like(render())], paper=True)
    assert results[0].found
    assert results[0].confidence < 0.1
