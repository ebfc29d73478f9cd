"""Sizes past which input is refused, each well above real use."""

MAX_FRAME_SIDE = 32_768
MAX_COORDINATE = 1e6
MAX_TARGETS = 1_000  # in view at once
MAX_AGE = 300  # frames by which a box may be late
MAX_ANNOTATION_BYTES = 64 * 2**20
MAX_ID = 2**53  # the largest whole number that every reader of JSON keeps exactly
MAX_PROJECT_BYTES = 4 * 2**30
MAX_JOBS = 1_024
