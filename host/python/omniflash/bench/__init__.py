"""The benchmarks, the tour and the check of a machine."""
