"""Simulation studies: parameter and model recovery, KL measures, trial counts and power."""
