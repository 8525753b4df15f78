"""A request to erase, and an independent search for what is left."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from xxhash import xxh3_64_intdigest

from tests.nightly.scene import SECRET

# Every model gets this one wrong, so the pages and workbooks quote it.
GONE = f"{SECRET} 20 on the shop"


@pytest.fixture
def wanted(tmp_path):
    def write(*texts):
        pd.DataFrame({"TEXT": texts}).to_csv(tmp_path / "wanted.csv", index=False)
        return str(tmp_path / "wanted.csv")

    return write


def traces(scene, text=GONE):
    """The files with the text or its key, found without the product's readers."""
    needles, found = (text.encode(), np.uint64(xxh3_64_intdigest(text.encode())).tobytes()), []
    for path in (path for top in ("archive", "state") for path in scene.fs.find(f"{scene.root}/{top}")):
        content = scene.fs.cat_file(path)
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        found += [path] * any(needle in content for needle in needles)
    return found
