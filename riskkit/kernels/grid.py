"""Grid search over two parameters, for many participants who saw the same pairs."""

from riskkit.arrays import Floats
from riskkit.kernels.elementary import maximum, minimum
from riskkit.kernels.jit import inline, kernel
from riskkit.kernels.lanes import Lanes, splat, view, where

ROW_COUNT = 8
_MIN_CURVATURE = 1e-12


@kernel
def profile_grid(
    chose_b: Floats, intercepts: Floats, log_odds: Floats, maxima: Floats, best_rows: Floats
) -> None:
    """For each participant and grid column, store the maximum log-likelihood and its row.

    A point's log-likelihood is its intercept plus the choices of B times their `log_odds`. Columns
    are batched by lanes: `intercepts` has shape (batches, ROW_COUNT, lanes), `log_odds` (batches,
    pairs * ROW_COUNT, lanes), and the results (participants, batches, lanes).
    """
    for batch in range(len(intercepts)):  # outermost, so that its log-odds stay in the cache
        slopes = view(log_odds[batch])
        initial = view(intercepts[batch])
        for participant in range(len(chose_b)):
            # Unrolled, so that the eight accumulators stay in registers.
            sum_0 = initial[0]
            sum_1 = initial[1]
            sum_2 = initial[2]
            sum_3 = initial[3]
            sum_4 = initial[4]
            sum_5 = initial[5]
            sum_6 = initial[6]
            sum_7 = initial[7]
            for pair in range(chose_b.shape[1]):
                count = chose_b[participant, pair]
                offset = pair * ROW_COUNT
                sum_0 += count * slopes[offset]
                sum_1 += count * slopes[offset + 1]
                sum_2 += count * slopes[offset + 2]
                sum_3 += count * slopes[offset + 3]
                sum_4 += count * slopes[offset + 4]
                sum_5 += count * slopes[offset + 5]
                sum_6 += count * slopes[offset + 6]
                sum_7 += count * slopes[offset + 7]
            sums = sum_0, sum_1, sum_2, sum_3, sum_4, sum_5, sum_6, sum_7
            value, row = _interpolate_maximum(sums)
            view(maxima)[participant, batch] = value
            view(best_rows)[participant, batch] = row


@inline
def _interpolate_maximum(values: tuple[Lanes, ...]) -> tuple[Lanes, Lanes]:
    """Return the maximum of the parabola through the best three `values`, and its position."""
    previous = values[0]
    best = values[1]
    following = values[2]
    best_row = splat(1.0)
    for row in range(2, ROW_COUNT - 1):
        is_better = values[row] > best
        previous = where(is_better, values[row - 1], previous)
        following = where(is_better, values[row + 1], following)
        best = where(is_better, values[row], best)
        best_row = where(is_better, row, best_row)
    slope = 0.5 * (following - previous)
    curvature = 2.0 * best - following - previous
    shift = slope / maximum(curvature, splat(_MIN_CURVATURE))
    shift = minimum(maximum(shift, splat(-1.0)), splat(1.0))
    return best + shift * (slope - 0.5 * shift * curvature), best_row + shift
