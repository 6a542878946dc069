"""Small dense linear algebra on lanes."""

from riskkit.kernels.jit import inline, inner
from riskkit.kernels.lanes import LaneArray, Lanes, splat, sqrt


@inline
def compute_dot_product(left: LaneArray, right: LaneArray, length: int) -> Lanes:
    """Return the dot product. Four accumulators hide the latency of the additions."""
    sum_0 = sum_1 = sum_2 = sum_3 = splat(0.0)
    unrolled_length = length - length % 4
    for k in range(0, unrolled_length, 4):
        sum_0 += left[k] * right[k]
        sum_1 += left[k + 1] * right[k + 1]
        sum_2 += left[k + 2] * right[k + 2]
        sum_3 += left[k + 3] * right[k + 3]
    for k in range(unrolled_length, length):
        sum_0 += left[k] * right[k]
    return (sum_0 + sum_1) + (sum_2 + sum_3)


@inner
def invert_cholesky(matrix: LaneArray, size: int) -> None:
    """Replace the lower triangle of `matrix` = L L' by that of K, the inverse of L."""
    for i in range(size):
        pivot = matrix[i, i]
        for j in range(i - 1, -1, -1):  # row i of L, from the rows of K above it
            entry = splat(0.0)
            for k in range(j + 1):
                entry += matrix[j, k] * matrix[i, k]
            matrix[i, j] = entry
            pivot -= entry * entry
        inverse = 1.0 / sqrt(pivot)
        for j in range(i):
            entry = splat(0.0)
            for k in range(j, i):
                entry -= matrix[i, k] * matrix[k, j]
            matrix[i, j] = entry * inverse
        matrix[i, i] = inverse


@inner
def multiply_lower(matrix: LaneArray, vector: LaneArray, out: LaneArray, size: int) -> None:
    """Set `out` = K `vector`, where K is the lower triangle of `matrix`. `out` may be `vector`."""
    for i in range(size - 1, -1, -1):
        total = splat(0.0)
        for j in range(i + 1):
            total += matrix[i, j] * vector[j]
        out[i] = total


@inner
def multiply_upper(matrix: LaneArray, vector: LaneArray, out: LaneArray, size: int) -> None:
    """Set `out` = K' `vector`, where K is the lower triangle of `matrix`. `out` may be `vector`."""
    for i in range(size):
        total = splat(0.0)
        for j in range(i, size):
            total += matrix[j, i] * vector[j]
        out[i] = total
