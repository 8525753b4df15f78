"""Is the etalon a fair test of what the model learned?"""

import numpy as np

from etalon_reports.arrays import Flags, Keys, look_up
from etalon_reports.evaluation.result import Health, Shortfall
from etalon_reports.inputs import texts
from etalon_reports.inputs.categories import Categories
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.scoring.pairs import Pairs

# The advice is one etalon verbatim for every five in training; under half of that is well short.
_ADVISED_ONE_IN = 5


def seen_in(training: Verbatims, etalon: Verbatims) -> Flags:
    return look_up(etalon.keys, training.keys) >= 0


def health(
    etalon: Verbatims, training: Verbatims, pairs: Pairs, with_seen: Pairs, categories: Categories
) -> Health:
    names, tested, trained = categories.shown, pairs.counts.total, categories.totals(training.pairs)
    add = -(-trained // _ADVISED_ONE_IN) - tested
    short = np.flatnonzero((tested > 0) & (2 * _ADVISED_ONE_IN * tested < trained))
    ours = np.sort(_loose_keys(etalon)[pairs.scored])
    near = (look_up(ours, np.sort(_loose_keys(training))) >= 0) & (ours != texts.NO_TEXT)
    return Health(
        training_verbatims=training.size,
        near_copies=int(near.sum()),
        weighted_f1_with_seen=with_seen.counts.weighted_f1,
        not_tested=tuple(names[at] for at in np.flatnonzero((trained > 0) & (tested == 0))),
        not_trained=tuple(names[at] for at in np.flatnonzero((tested > 0) & (trained == 0))),
        short=tuple(
            Shortfall(names[at], int(trained[at]), int(tested[at]), int(add[at]))
            for at in short[np.argsort(-add[short], kind="stable")]
        ),
    )


def _loose_keys(file: Verbatims) -> Keys:
    assert file.texts is not None
    return np.concatenate([texts.loose_keys(chunk) for chunk in file.texts.chunks])[file.first]
