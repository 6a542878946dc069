"""Choice sets: generators, which this namespace exports, the audit, and optimal design."""

from riskkit.designs.generators import holt_laury, no_dominance, random, repeat, switching

__all__ = ["holt_laury", "no_dominance", "random", "repeat", "switching"]
