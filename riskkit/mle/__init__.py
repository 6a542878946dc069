"""Maximum likelihood for each participant: search, profile intervals and flags."""
