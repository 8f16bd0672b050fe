"""What every other package may use: arguments, outputs and profiles."""
