"""The benchmark: data sets, protocols, scores and reports."""
