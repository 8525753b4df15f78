"""All that an unpaired test needs to know of one side. It loads no NumPy, so a quiet night may keep it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    f1: float
    low: float  # the lower end of its 95% interval
    size: int  # the verbatims, or for a category TP + FP + FN
