"""The published results of the two papers, their settings, and the scorecard's comparisons."""
