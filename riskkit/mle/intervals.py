"""Profile-likelihood intervals, and the ranges of values that predict every choice."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import chdtri, expit

from riskkit.arrays import Floats
from riskkit.kernels.optimizer import Maxima
from riskkit.mle.cohorts import Cohort
from riskkit.mle.profile import Region, find_coordinate_limits, find_ratio_limits
from riskkit.models.parameters import strip_unit
from riskkit.models.responses import SENSITIVITY
from riskkit.parallel import split_range

# The constants of the small-sample factor are empirical; benchmarks/coverage.py checks them.
_TRIAL_COUNT_OFFSET = 1.5
_TRIAL_WEIGHT_WITH_LAPSES = 0.5
_BATCH_CELLS = 1_000_000  # participants times pairs
# Near the edge of a separation range, only a very high sensitivity shows the separation.
_SENSITIVITY_BOUND_FACTOR = 1e4
_MIN_SEPARATED_LOG_LIKELIHOOD = np.log(0.5)
_COLUMNS = ["participant", "parameter", "lower", "upper", "open_below", "open_above"]


def tabulate_intervals(
    cohorts: Iterable[Cohort], labels: pd.Index, level: float, is_corrected: bool
) -> pd.DataFrame:
    regions = []
    for cohort in cohorts:
        maxima = cohort.maximize(cohort.participants)
        threshold = chdtri(1, 1 - level) / 2
        if is_corrected:
            threshold = threshold * _compute_small_sample_factors(cohort, maxima.points)
        cutoffs = maxima.log_likelihoods - threshold
        regions.append(Region(cohort, cohort.participants, maxima.points, cutoffs))
    return _tabulate_regions(regions, labels)


def _compute_small_sample_factors(cohort: Cohort, points: Floats) -> Floats:
    """Return a factor on the threshold, of the form of Bartlett's (1937) correction.

    It is 1 + k / (n + 1.5) for k parameters. n counts each trial as 4 p (1 - p), where p is the
    logistic function of its linear predictor, so that n is 0 under complete separation. With a
    lapse rate n is halved, since a step function can then discount any choice that it misses.
    """
    predictor = cohort.likelihood.predictor
    counts = cohort.likelihood.counts
    positions = np.arange(predictor.max_pair_count)
    block_sizes = np.diff(predictor.tables.pair_offsets) - predictor.tables.context_pair_count
    trial_counts = np.empty(len(points))
    for rows in split_range(len(points), 1 + _BATCH_CELLS // len(positions)):
        strata = cohort.participants[rows]
        blocks = counts.blocks[strata]
        p = expit(predictor.predict(points[rows], blocks).linear_predictor)
        trials = counts.trials.take(counts.offsets[strata, None] + positions, mode="clip")
        is_shown = positions < block_sizes[blocks, None]
        trial_counts[rows] = (4 * p * (1 - p) * trials * is_shown).sum(axis=1)
    if cohort.space.model.has_lapses:
        trial_counts *= _TRIAL_WEIGHT_WITH_LAPSES
    return 1 + points.shape[1] / (trial_counts + _TRIAL_COUNT_OFFSET)


def tabulate_separation_ranges(
    results: Iterable[tuple[Cohort, Maxima]], labels: pd.Index
) -> pd.DataFrame:
    """Return the values at which every choice is the more probable one, given the others'.

    That holds at any sensitivity, whose range is instead where the likelihood exceeds 1/2.
    """
    regions = []
    for cohort, maxima in results:
        participants = cohort.participants[maxima.is_separated]
        if not participants.size:
            continue
        values = cohort.space.coordinates.decode(maxima.points[maxima.is_separated])
        relaxed = _relax_response_model(cohort)
        centres = relaxed.space.coordinates.encode(values)
        has_sensitivity = SENSITIVITY.name in relaxed.space.model.parameters
        cutoff = _MIN_SEPARATED_LOG_LIKELIHOOD if has_sensitivity else -np.inf
        cutoffs = np.full(len(participants), cutoff)
        regions.append(Region(relaxed, participants, centres, cutoffs, requires_separation=True))
    return _tabulate_regions(regions, labels)


def _relax_response_model(cohort: Cohort) -> Cohort:
    """Return the cohort without lapses, and with a far higher bound on the sensitivity."""
    bounds = dict(cohort.space.bounds)
    for name, (lower, upper) in cohort.space.bounds.items():
        if strip_unit(name) == SENSITIVITY.name:
            bounds[name] = lower, _SENSITIVITY_BOUND_FACTOR * upper
    return cohort.with_lapse_rate(0.0, bounds)


def _tabulate_regions(regions: Iterable[Region], labels: pd.Index) -> pd.DataFrame:
    rows = []
    for region in regions:
        links = region.cohort.space.coordinates.links
        if not links:
            continue
        limits = find_coordinate_limits(region)
        by_name = {
            name: (link.to_parameter(limits.values[:, j]), limits.is_open[:, j])
            for j, (name, link) in enumerate(links.items())
        }
        if names := region.cohort.ratios.names:
            inner_points = limits.points.reshape(len(region.participants), -1, len(links))
            limits = find_ratio_limits(region, inner_points)
            by_name |= {
                name: (limits.values[:, j], limits.is_open[:, j]) for j, name in enumerate(names)
            }
        for name, (values, is_open) in by_name.items():
            for k, participant in enumerate(region.participants):
                rows.append((participant, name, *values[k], *is_open[k]))
    table = pd.DataFrame(sorted(rows, key=lambda row: row[0]), columns=_COLUMNS)
    table["participant"] = labels[table["participant"].to_numpy(int)]
    return table.set_index(["participant", "parameter"])
