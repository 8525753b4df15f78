"""Holm's correction, for several tests of which any one may mislead."""

import numpy as np

from etalon_reports.arrays import Floats


def holm(p_values: Floats) -> Floats:
    """The corrected p-values, in the order given."""
    order = np.argsort(p_values)
    corrected = np.empty(order.size)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(order.size, 0, -1))
    return np.minimum(corrected, 1)
