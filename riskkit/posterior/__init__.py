"""Sampled posteriors: summaries, diagnostics, predictive checks, ArviZ and saved files."""
