"""What the single-topic peers share: both files, joined on their text, with categories as integer codes.

The texts are spelt alike in both files and never repeat, so the peers are spared any cleaning.
"""

import numpy as np
import pandas as pd


def joined(etalon: str, predictions: str) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The actual codes, the predicted codes and their names."""
    both = pd.read_csv(etalon, engine="pyarrow").merge(pd.read_csv(predictions, engine="pyarrow"), on="TEXT")
    codes, names = pd.factorize(pd.concat([both["CATEGORY_x"], both["CATEGORY_y"]]), sort=True)
    return codes[: len(both)], codes[len(both) :], list(names)
