"""The population level of a hierarchical model: priors, contrasts and design matrices."""
