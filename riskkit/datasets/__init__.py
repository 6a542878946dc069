"""Published choices, downloaded on first use."""

from riskkit.datasets.studies import gloeckner_pachur2012, rieskamp2008, sokol_hessner2009

__all__ = ["gloeckner_pachur2012", "rieskamp2008", "sokol_hessner2009"]
