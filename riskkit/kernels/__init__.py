"""The compiled core: one implementation of valuation and likelihood, the optimizer, and MCMC moves.

Every kernel is serial, releases the GIL, and evaluates four parameter vectors at once (`lanes`).
Kernels know parameters by slot (`layout`), never by name.
"""
