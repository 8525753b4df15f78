"""What correcting the etalon's labels has done to the score."""

from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from etalon_reports.evaluation.pipeline import Scored


@dataclass(frozen=True)
class Corrections:
    changed: int  # scored verbatims whose labels are not those from before the first correction
    former_weighted_f1: float  # of the same answers and verbatims, on those former labels


def corrections(scored: "Scored") -> Corrections | None:
    """How many labels were corrected, and the score on the former ones. None if the etalon remembers no change."""
    # The Result imports this module, and reading one must stay light.
    import numpy as np

    from etalon_reports.arrays import marked, pair, sorted_unique, verbatim_of
    from etalon_reports.inputs.labelling import former_labels
    from etalon_reports.scoring.pairs import Pairs

    inputs, pairs = scored.inputs, scored.sheet.pairs
    former = {
        verbatim: labels
        for verbatim, review in inputs.etalon.verbatims.reviews.items()
        if (labels := former_labels(review, inputs.settings.separator)) is not None
    }
    if not former:
        return None
    # A copy, so that a name which has left the etalon does not come back into the report.
    names = deepcopy(inputs.names)
    rows = [(at, names.add(name, "", 0, role="settings")) for at, labels in former.items() for name in labels]
    verbatim, code = np.array([row for row in rows if row[1] >= 0], np.int64).reshape(-1, 2).T
    former_pairs, known = pair(verbatim, code), code < len(inputs.names)
    former_pairs[known] = scored.categories.recode(former_pairs[known])
    untouched = ~marked(np.array(list(former)), pairs.scored.size)[verbatim_of(scored.actual)]
    former_actual = sorted_unique(np.concatenate([scored.actual[untouched], former_pairs]))

    changed = int(Pairs.join(former_actual, scored.actual, pairs.scored, len(names)).wrong.sum())
    answers = Pairs.join(former_actual, pairs.codes[pairs.predicted], pairs.scored, len(names))
    return Corrections(changed, answers.counts.weighted_f1) if changed else None
