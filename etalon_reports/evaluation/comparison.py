"""Is the change from the baseline real?"""

import numpy as np

from etalon_reports.evaluation.result import CategoryChange, Comparison, Verdict
from etalon_reports.scoring.compare import LEVEL, clearly_moved, paired_test
from etalon_reports.scoring.intervals import Z
from etalon_reports.scoring.pairs import Pairs


def compare(new: Pairs, old: Pairs, names: list[str]) -> Comparison:
    """`new` and `old` are on the same verbatims."""
    test, moved = paired_test(new, old), clearly_moved(new, old)
    verdict: Verdict = (
        "no_clear_change" if test.p_value >= LEVEL else "better" if test.change > 0 else "worse"
    )
    ends = [test.change + side * Z * test.standard_error for side in (-1, 1)]
    if verdict == "no_clear_change":  # too few verbatims changed for the interval to rule out 0
        ends.append(0.0)
    after, before = new.counts.f1.tolist(), old.counts.f1.tolist()
    return Comparison(
        n=new.n,
        weighted_f1_change=test.change,
        p_value=test.p_value,
        verdict=verdict,
        weighted_f1=new.counts.weighted_f1,
        baseline_weighted_f1=old.counts.weighted_f1,
        standard_error=test.standard_error,
        interval=(min(ends), max(ends)),
        fixed=int(np.count_nonzero(old.wrong & ~new.wrong)),
        broken=int(np.count_nonzero(new.wrong & ~old.wrong)),
        categories=tuple(
            CategoryChange(names[at], before[at], after[at], after[at] - before[at], bool(moved[at]))
            for at in np.flatnonzero(new.counts.total)
        ),
    )
