"""The study that the chapters design, plan and analyse pass on to one another."""
