"""Least squares in a window that slides along one axis of a path."""

import numpy as np

_DIRECT_PRODUCTS = 10**6  # Past so many, a correlation is quicker by FFT.


class Window:
    """Fits the columns of a `basis`, which has a row for each frame of the window."""

    def __init__(self, basis: np.ndarray) -> None:
        self.length, self._columns = basis.shape
        orthogonal, triangle = np.linalg.qr(basis)
        self._filters, self._unmixing = orthogonal.T.copy(), np.linalg.inv(triangle).T

    def starts(self, count: int) -> np.ndarray:
        """Where the window round each of so many places starts, or the nearest whole window."""
        return np.minimum(np.maximum(np.arange(count) - self.length // 2, 0), count - self.length)

    def fit(self, line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients in each place's window, (places, columns), and the deviation of the rest."""
        parts = np.array([_correlate(line, column) for column in self._filters])
        squares = _correlate(line**2, np.ones(self.length)) - (parts**2).sum(axis=0)
        misfit = np.sqrt(np.maximum(squares, 0) / max(self.length - self._columns, 1))
        starts = self.starts(len(line))
        return (parts.T @ self._unmixing)[starts], misfit[starts]


def _correlate(line: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if len(line) * len(weights) < _DIRECT_PRODUCTS:
        return np.correlate(line, weights)
    from scipy.signal import correlate  # slow to import

    return correlate(line, weights, "valid")
