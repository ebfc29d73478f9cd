"""Sizes past which input is refused, each well above real use."""

MAX_FRAME_SIDE = 32_768
MAX_COORDINATE = 1e6
MAX_TARGETS = 1_000
MAX_ANNOTATION_BYTES = 64 * 2**20
