"""The benchmark: data sets, protocols, scores and reports."""

PROTOCOLS = ("ope", "tre", "sre", "four-way", "key-frames", "stays", "review")
