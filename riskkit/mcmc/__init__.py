"""Markov chain Monte Carlo with emcee.

`hierarchical` alternates Hamiltonian Monte Carlo with Metropolis-within-Gibbs sweeps, as a custom
move that emcee iterates (`moves`, `adaptation`, `sampler`). `pooled` uses emcee's own
ensemble moves (`ensemble`).
"""
