"""The sections of the analysis report, which display results and fit nothing."""
