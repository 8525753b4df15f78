"""A store in, records and mail out: the steps that the DAGs and the store's commands share."""

from etalon_reports.mail.server import MailServer
from etalon_reports.nightly.decisions import accept, void
from etalon_reports.nightly.delivery import Night, deliver
from etalon_reports.nightly.night import discover, run, score_model
from etalon_reports.nightly.on_demand import verify
from etalon_reports.nightly.survey import survey
from etalon_reports.storage import Store

__all__ = [
    "MailServer",
    "Night",
    "Store",
    "accept",
    "deliver",
    "discover",
    "run",
    "score_model",
    "survey",
    "verify",
    "void",
]
