"""Is the etalon a fair test of what the model learned?"""

import numpy as np

from etalon_reports.arrays import Flags, Ints, Keys, look_up
from etalon_reports.evaluation.result import ENOUGH_EXAMPLES, Health, Shortfall
from etalon_reports.inputs import texts
from etalon_reports.inputs.categories import Categories
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.scoring.pairs import Pairs

# The advice is one etalon verbatim for every five in training; under half of that is well short.
_ADVISED_ONE_IN = 5


def seen_in(training: Verbatims, etalon: Verbatims) -> Flags:
    return look_up(etalon.keys, training.keys) >= 0


def near_copies(etalon: Verbatims, training: Verbatims, scored: Flags) -> Ints:
    """For each scored verbatim: a training verbatim that differs only in case or punctuation. Else -1."""
    ours, theirs = _loose_keys(etalon), _loose_keys(training)
    our_order, their_order = np.argsort(ours), np.argsort(theirs)
    original = np.empty(etalon.size, np.int64)
    original[our_order] = np.append(their_order, -1)[look_up(ours[our_order], theirs[their_order])]
    return np.where(scored & (ours != texts.NO_TEXT), original, -1)


def doubly_labelled(training: Verbatims, multi_topic: bool) -> Flags:
    """The verbatims whose labels contradict each other. In multi-topic, that takes labellers who disagree."""
    return training.disputed if multi_topic else training.label_counts() > 1


def health(
    etalon: Verbatims, training: Verbatims, pairs: Pairs, with_seen: Pairs, categories: Categories
) -> Health:
    names, tested, trained = categories.shown, pairs.counts.total, categories.totals(training.pairs)
    add = -(-trained // _ADVISED_ONE_IN) - tested
    short = np.flatnonzero((tested > 0) & (2 * _ADVISED_ONE_IN * tested < trained))
    in_etalon = with_seen.counts.total
    mostly_seen = np.flatnonzero(
        (tested < ENOUGH_EXAMPLES) & (in_etalon >= ENOUGH_EXAMPLES) & (2 * tested < in_etalon)
    )
    return Health(
        training_verbatims=training.size,
        near_copies=int(np.count_nonzero(near_copies(etalon, training, pairs.scored) >= 0)),
        weighted_f1_with_seen=with_seen.counts.weighted_f1,
        not_tested=tuple(names[at] for at in np.flatnonzero((trained > 0) & (tested == 0))),
        not_trained=tuple(names[at] for at in np.flatnonzero((tested > 0) & (trained == 0))),
        short=tuple(
            Shortfall(names[at], int(trained[at]), int(tested[at]), int(add[at]))
            for at in short[np.argsort(-add[short], kind="stable")]
        ),
        mostly_seen=tuple(names[at] for at in mostly_seen),
    )


def _loose_keys(file: Verbatims) -> Keys:
    assert file.texts is not None
    return np.concatenate([texts.loose_keys(chunk) for chunk in file.texts.chunks])[file.first]
