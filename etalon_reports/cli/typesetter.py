"""A second process for the PDF. It loads WeasyPrint during the reading, and draws beside the other formats."""

import logging
import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import TYPE_CHECKING

from etalon_reports import workers
from etalon_reports.cli.progress import progress
from etalon_reports.errors import SetupError

if TYPE_CHECKING:
    from etalon_reports.evaluation.result import Result
    from etalon_reports.report.style import Style


def draw_in_second_process() -> None:
    pool = workers.pool(1, "fork")
    pool.submit(_load)
    from etalon_reports import report
    from etalon_reports.evaluation.result import Result
    from etalon_reports.report.style import style

    def start(result: Result) -> Callable[[], bytes]:
        figures = Result(**result.parts())  # without a Report's examples

        def finish() -> bytes:
            try:
                return drawn.result()
            except BrokenExecutor:
                raise SetupError("The PDF's process was killed, perhaps for lack of memory.") from None

        drawn = pool.submit(_draw, figures, style())
        return finish

    report.start_pdf.set(start)


def _load() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent answers Ctrl+C
    from etalon_reports.report.typesetting import load_weasyprint

    load_weasyprint()


def _draw(result: "Result", chosen: "Style") -> bytes:
    from etalon_reports.report.pdf import draw_pdf
    from etalon_reports.report.style import styled

    with progress(), styled(chosen):
        logging.getLogger("etalon_reports").setLevel(logging.WARNING)
        return draw_pdf(result)
