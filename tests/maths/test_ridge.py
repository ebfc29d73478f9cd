"""The Fourier filter against ridge regression solved densely over all cyclic shifts."""

import numpy as np
import pytest

from tracker import reference
from tracker.maths.compute.fourier import BACKENDS, Fourier, recentre, transform, unpack
from tracker.maths.filters.response import find_peak, label_spectrum
from tracker.maths.filters.ridge import KERNEL_NAMES, Ridge, make_kernel, respond_ridge, train_ridge

SHAPES = [(1, 6, 6), (2, 5, 7), (3, 4, 9), (5, 7, 6)]  # channels, rows, columns
LAMBDA, SIGMA, DEGREE = 1e-2, 0.9, 3
GRAM = {
    "linear": reference.linear_kernel,
    "polynomial": lambda a, b: reference.polynomial_kernel(a, b, DEGREE),
    "gaussian": lambda a, b: reference.gaussian_kernel(a, b, SIGMA),
}


def all_shifts(x):
    """The compiled kernels take a patch with its channels first, and the reference with them last."""
    return reference.cyclic_shifts(np.dstack(x))


def real(spectrum, shape):
    return np.fft.ifft2(spectrum.reshape(shape[1:])).real.ravel()


class Trained:
    """The kernels in float64, on a first sample."""

    def __init__(self, kernel, x, backend="pyfftw"):
        self.fourier = Fourier(*x.shape, backend, np.complex128)
        self.label = label_spectrum(*x.shape[1:], 1.0)
        self.ridge = Ridge(make_kernel(kernel, self.fourier, SIGMA, DEGREE), self.label, LAMBDA)
        self.template, self.alpha = np.zeros_like(self.fourier.work.spectrum), np.zeros_like(self.label)
        self.learn(x, 0.0, 0.0, 1.0)

    def spectrum(self, x):
        spectrum = np.zeros_like(self.template)
        transform(self.fourier.work, x.reshape(len(x), -1), np.ones(x[0].size), spectrum)
        return spectrum

    def learn(self, x, down, right, rate):
        recentre(self.fourier.work, self.spectrum(x), down, right)
        train_ridge(self.fourier.work, self.ridge, rate, self.template, self.alpha)


def response_to(ridge, z):
    response = np.empty(z[0].size)
    respond_ridge(ridge.fourier.work, ridge.ridge, ridge.template, ridge.alpha, ridge.spectrum(z), response)
    return response


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kernel", KERNEL_NAMES)
def test_alpha_and_response_equal_dense_kernel_ridge(kernel, shape, backend):
    x, z = np.random.default_rng(3).normal(0, 0.6, (2, *shape))
    ridge, samples = Trained(kernel, x, backend), all_shifts(x)
    y = reference.label(*shape[1:], 1.0).ravel()
    alpha = reference.ridge_kernel(GRAM[kernel](samples, samples), y, LAMBDA)
    np.testing.assert_allclose(real(ridge.alpha, shape), alpha, atol=1e-8, rtol=0)
    expected = GRAM[kernel](all_shifts(z), samples) @ alpha
    np.testing.assert_allclose(response_to(ridge, z).ravel(), expected, atol=1e-8, rtol=0)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_linear_kernel_equals_the_primal_and_the_dual_solution(shape):
    x, z = np.random.default_rng(4).normal(size=(2, *shape))
    ridge = Trained("linear", x)
    samples, tests, y = all_shifts(x) / x.size**0.5, all_shifts(z) / x.size**0.5, real(ridge.label, shape)
    primal = reference.ridge_primal(samples, y, LAMBDA)
    dual = reference.ridge_dual(samples, y, LAMBDA)
    np.testing.assert_allclose(real(ridge.alpha, shape), dual, atol=1e-8, rtol=0)
    np.testing.assert_allclose(samples.T @ real(ridge.alpha, shape), primal, atol=1e-8, rtol=0)
    np.testing.assert_allclose(response_to(ridge, z).ravel(), tests @ primal, atol=1e-8, rtol=0)


def test_learning_interpolates_towards_the_recentred_sample():
    x, z = np.random.default_rng(5).normal(size=(2, 3, 6, 7))
    ridge, centred = Trained("gaussian", x), np.roll(z, (-2, 3), (1, 2))
    alpha = 0.75 * ridge.alpha + 0.25 * Trained("gaussian", centred).alpha
    ridge.learn(z, 2.0, -3.0, 0.25)
    template = unpack(ridge.template, *x.shape).transpose(2, 0, 1)
    np.testing.assert_allclose(template, 0.75 * x + 0.25 * centred, atol=1e-10)
    np.testing.assert_allclose(ridge.alpha, alpha, atol=1e-10)


def test_a_fractional_recentring_keeps_packed_channels_apart():
    x = np.zeros((2, 6, 8))
    x[0] = np.random.default_rng(6).normal(size=(6, 8))
    ridge = Trained("linear", x)
    ridge.learn(x, 0.4, -1.3, 1.0)
    assert abs(unpack(ridge.template, *x.shape)[..., 1]).max() < 1e-12


@pytest.mark.parametrize("shift", [(0.0, 0.0), (0.3, -0.45), (-2.25, 3.6)])
def test_the_peak_of_a_gaussian_is_found_between_cells(shift):
    y, x = np.mgrid[-8:8, -6:7]
    response = np.fft.ifftshift(np.exp(-((y - shift[0]) ** 2 + (x - shift[1]) ** 2) / 2))
    assert find_peak(response.ravel(), 13, 0.0, True)[:2] == pytest.approx(shift, abs=1e-6)


def test_a_lower_peak_near_the_middle_wins_under_a_falloff():
    response = np.zeros((16, 13), np.float32)
    response[0, 1], response[5, 9] = 0.8, 1.0
    assert find_peak(response.ravel(), 13, 0.0, False) == pytest.approx((5, -4, 1.0))
    assert find_peak(response.ravel(), 13, 0.01, False) == pytest.approx((0, 1, 0.8 * np.exp(-0.01)))
