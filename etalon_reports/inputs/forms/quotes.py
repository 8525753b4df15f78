"""Where quoted fields begin and end. Arrow forgives a misplaced quotation mark, and swallows rows with it."""

import numpy as np

from etalon_reports.arrays import marked, runs

_QUOTE, _SPACE, _CR, _LF = b'" \r\n'


def whole_rows(data: bytes, delimiter: str, spaced: bool) -> tuple[int, bool]:
    """Where the last whole row ends, and whether a misplaced quotation mark comes next.

    `data` ends with a line ending. With `spaced`, a space may stand between a delimiter and its field.
    """
    text = np.frombuffer(data, np.uint8)
    if not (quotes := np.flatnonzero(text == _QUOTE)).size:
        return len(data), False
    firsts, lengths = runs(quotes - np.arange(quotes.size))
    starts = quotes[firsts]
    is_edge = marked(np.array([ord(delimiter), _CR, _LF]), 256)
    at_edge = is_edge[text[starts - 1]] | (spaced & (text[starts - 1] == _SPACE) & is_edge[text[starts - 2]])

    # Doubled marks change nothing. An odd run at a field's start opens or closes; anywhere else it
    # closes or is part of an unquoted text, and either way what follows is outside.
    odd = lengths & 1 == 1
    turns = np.cumsum(odd & at_edge)
    inside = np.append(False, (turns - np.maximum.accumulate(turns * (odd & ~at_edge))) & 1 == 1)

    closing = np.flatnonzero((inside[:-1] | at_edge) & ~inside[1:])
    after = (starts + lengths)[closing]
    padded = np.arange(after.size)
    while (padded := padded[text[after[padded]] == _SPACE]).size:
        after[padded] += 1
    misplaced = starts[closing[~is_edge[text[after]]]]
    if not misplaced.size and not inside[-1]:
        return len(data), False
    sound = text[: misplaced.min(initial=len(data))]
    line_ends = np.flatnonzero((sound == _CR) | (sound == _LF))
    return int(line_ends[~inside[np.searchsorted(starts, line_ends)]].max(initial=-1)) + 1, bool(
        misplaced.size
    )
