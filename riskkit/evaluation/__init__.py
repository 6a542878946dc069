"""Model comparison by information criteria and by leave-one-out cross-validation."""
