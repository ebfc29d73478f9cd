"""Kernel ridge regression over every cyclic shift of a patch: the filter of CSK and KCF."""

from collections.abc import Callable

import numpy as np

from tracker.compute.fourier import Fourier, Workspace, load, read_response, recentre, unpack
from tracker.compute.jit import kernel
from tracker.errors import InputError
from tracker.filters.kernels import LINEAR, Kernel, correlate

KernelFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


class RidgeFilter:
    """Holds the template x̂ and the dual coefficients α̂, each a running average over frames."""

    def __init__(self, fourier: Fourier, kappa: Kernel, label: np.ndarray, regularization: float) -> None:
        self.fourier = fourier
        self.kappa = kappa
        self.label = label.astype(fourier.work.plane.real.dtype)
        self.regularization = regularization
        self.template = np.zeros_like(fourier.work.spectrum)
        self.alpha = np.zeros_like(self.label)

    @property
    def learned(self) -> list[np.ndarray]:
        """The arrays that learning changes."""
        return [self.template, self.alpha]

    def start(self, channels: np.ndarray, taper: np.ndarray) -> None:
        """Learn a first sample of (channels, cells), whose target is in the middle."""
        load(self.fourier.work, channels, taper)
        self.learn(0.0, 0.0, 1.0)

    def respond(self, channels: np.ndarray, taper: np.ndarray, response: np.ndarray) -> None:
        """Score all shifts of a sample into `response`."""
        _load_and_respond(self.fourier.work, channels, taper, self.kappa, self.template, self.alpha, response)

    def learn(self, down: float, right: float, rate: float) -> None:
        """Learn the latest sample, whose target is that many cells from the middle."""
        work, lam = self.fourier.work, self.regularization
        _recentre_and_train(work, down, right, self.kappa, self.label, lam, rate, self.template, self.alpha)


class CustomRidgeFilter(RidgeFilter):
    """The same filter with a user's kernel function, which sees plain (rows, columns, channels) arrays."""

    def __init__(
        self, fourier: Fourier, function: KernelFunction, label: np.ndarray, regularization: float
    ) -> None:
        super().__init__(fourier, Kernel(LINEAR, 0, 0.0, 0), label, regularization)
        self.function = function

    def respond(self, channels: np.ndarray, taper: np.ndarray, response: np.ndarray) -> None:
        load(self.fourier.work, channels, taper)
        self._correlate(self.template)
        _respond(self.fourier.work, self.alpha, response)

    def learn(self, down: float, right: float, rate: float) -> None:
        work = self.fourier.work
        recentre(work, down, right)
        self._correlate(work.spectrum)
        _train(work, self.label, self.regularization, rate, self.template, self.alpha)

    def _correlate(self, x: np.ndarray) -> None:
        work = self.fourier.work
        shape = work.rows, work.columns
        k = np.asarray(self.function(*(unpack(a, *self.fourier.shape) for a in (x, work.spectrum))))
        if k.shape != shape or k.dtype.kind not in "uif" or not np.isfinite(k).all():
            raise InputError(
                f"the kernel function must return finite real numbers of shape {shape}, one for each shift, "
                f"but returned {k.dtype} of shape {k.shape}"
            )
        work.plane_spectrum[:] = np.fft.fft2(k).ravel()


@kernel
def _train(
    work: Workspace, y_hat: np.ndarray, lam: float, rate: float, template: np.ndarray, alpha: np.ndarray
) -> None:
    k_hat, x_hat = work.plane_spectrum, work.spectrum
    eta = y_hat.dtype.type(rate)
    for i in range(alpha.size):
        # α̂ = ŷ / (k̂ˣˣ + λ). k̂ˣˣ is real and, but for rounding, never negative.
        new = y_hat[i] / (abs(k_hat[i].real) + lam)
        alpha[i] += eta * (new - alpha[i])
    for pair in range(len(template)):
        for i in range(alpha.size):
            template[pair, i] += eta * (x_hat[pair, i] - template[pair, i])


@kernel
def _respond(work: Workspace, alpha: np.ndarray, response: np.ndarray) -> None:
    k_hat = work.plane_spectrum
    for i in range(alpha.size):
        k_hat[i] *= alpha[i]  # f = F⁻¹(k̂ˣᶻ ⊙ α̂)
    read_response(work, response)


@kernel
def _load_and_respond(
    work: Workspace,
    channels: np.ndarray,
    taper: np.ndarray,
    kappa: Kernel,
    template: np.ndarray,
    alpha: np.ndarray,
    response: np.ndarray,
) -> None:
    load(work, channels, taper)
    correlate(work, kappa, template, work.spectrum)
    _respond(work, alpha, response)


@kernel
def _recentre_and_train(
    work: Workspace,
    down: float,
    right: float,
    kappa: Kernel,
    y_hat: np.ndarray,
    lam: float,
    rate: float,
    template: np.ndarray,
    alpha: np.ndarray,
) -> None:
    recentre(work, down, right)
    correlate(work, kappa, work.spectrum, work.spectrum)
    _train(work, y_hat, lam, rate, template, alpha)
