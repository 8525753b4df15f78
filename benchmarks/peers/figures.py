"""Each peer leaves its figures where ours are, so that the two can be compared."""

import json
from pathlib import Path


def save_figures(out: str, n: int, **summary: float) -> None:
    Path(out, "result.json").write_text(json.dumps({"n": n, "summary": summary}))
