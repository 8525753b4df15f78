"""Before inputs are erased, the answers that only they hold are saved as answer sheets."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from etalon_reports.archive.chain import Chain, DamageError
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.manifest import SHEET, Input, Record
from etalon_reports.archive.scorer import Scorer
from etalon_reports.archive.series import all_series, own_inputs
from etalon_reports.archive.substitutes import kept_files, pin_path, write_substitute
from etalon_reports.errors import InputError
from etalon_reports.evaluation.result import FileRole


def rescue_sheets(chain: Chain, doomed: set[str], redact: Callable[[bytes], bytes] = bytes) -> dict[str, str]:
    """Save an answer sheet for all answers that only the `doomed` files hold. Return their hashes, by path.

    Files that cannot be scored get no sheet, and are erased all the same.
    """
    kept, written = kept_files(chain.links), {}
    with LocalCopies(chain.store) as copies, Scorer(copies) as scorer:
        for path, inputs, record in _answers(chain):
            if path not in kept and any(file.path in doomed for file in inputs.values()):
                copies.make_room()
                with suppress(DamageError, InputError):
                    if sheet := scorer.sheet_from(inputs, record):
                        written[path] = write_substitute(chain, redact(sheet.to_bytes()))
    return written


def _answers(chain: Chain) -> Iterator[tuple[str, dict[FileRole, Input], Record]]:
    """All answers that a later record may be compared with.

    Each is its sheet's path, its files, and the record whose settings apply.
    """
    for record in chain.records:
        yield f"{record.folder}/{SHEET}", own_inputs(record.inputs), record
    for series in all_series(chain.links).values():
        if (pin := series.pin()) and not pin.record and (newest := series.newest):
            yield (
                pin_path(chain.model, pin.number),
                {**own_inputs(newest.inputs), "predictions": pin.file},
                newest,
            )
