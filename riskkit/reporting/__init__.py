"""Reports on a user's own study: the analysis, and the design and sample-size plans."""
