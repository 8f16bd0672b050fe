"""Replaying workloads on a simulated drive, and the results."""
