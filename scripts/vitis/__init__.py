"""What the Vitis build needs besides AMD's tools, and the checks that run without them."""
