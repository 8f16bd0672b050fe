"""Yosys estimates of area and logic delay. Run as `python -m scripts.synth`."""
