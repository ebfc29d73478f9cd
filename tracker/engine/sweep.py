"""The order in which windows are searched for a lost target."""

import math


class Sweep:
    """Tiles the frame, and hands out tile centres in widening rings round a point, over and over."""

    def __init__(
        self, point: tuple[float, float], stride: tuple[float, float], size: tuple[int, int]
    ) -> None:
        """Tiles are at most `stride` apart in a frame of `size`; each pair is (x, y)."""
        self.columns, self.rows = (math.ceil(side / step) for side, step in zip(size, stride, strict=True))
        self.step_x, self.step_y = size[0] / self.columns, size[1] / self.rows
        self.x, self.y = point[0] / self.step_x - 0.5, point[1] / self.step_y - 0.5
        self.column = min(max(round(self.x), 0), self.columns - 1)
        self.row = min(max(round(self.y), 0), self.rows - 1)
        self.last_ring = max(self.column, self.columns - 1 - self.column, self.row, self.rows - 1 - self.row)
        self.handed_out = 0
        self._ring = -1
        self._waiting: list[tuple[int, int]] = []

    def __len__(self) -> int:
        return self.columns * self.rows

    def __next__(self) -> tuple[float, float]:
        if not self._waiting:
            self._ring = self._ring + 1 if self._ring < self.last_ring else 0
            self._waiting = self._tiles_of(self._ring)
        column, row = self._waiting.pop()
        self.handed_out += 1
        return (column + 0.5) * self.step_x, (row + 0.5) * self.step_y

    def _tiles_of(self, ring: int) -> list[tuple[int, int]]:
        """Nearest last."""
        left, right, top, bottom = self.column - ring, self.column + ring, self.row - ring, self.row + ring
        columns = range(max(left, 0), min(right + 1, self.columns))
        rows = range(max(top + 1, 0), min(bottom, self.rows))
        tiles = [(column, row) for row in {top, bottom} if 0 <= row < self.rows for column in columns]
        tiles += [(column, row) for column in {left, right} if 0 <= column < self.columns for row in rows]
        return sorted(tiles, key=lambda tile: (-math.dist(tile, (self.x, self.y)), tile))
