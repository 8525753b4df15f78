"""The night's last step: statuses, the index and the mail."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from etalon_reports.archive import clock
from etalon_reports.archive.manifest import INDEX, Record
from etalon_reports.archive.standing import Failure, Standing, tally
from etalon_reports.errors import StoreError
from etalon_reports.evaluation.assessment import FAILING, Message
from etalon_reports.mail.post import Delivery, send_news
from etalon_reports.mail.server import MailServer
from etalon_reports.nightly.cache import LastNight, save_state
from etalon_reports.nightly.survey import refresh_index, survey
from etalon_reports.report.templating import render_template
from etalon_reports.storage import Store


@dataclass(frozen=True)
class Night:
    """What a night did, and where it left every series."""

    store: Store
    standings: list[Standing]  # the worst first
    records: list[Record]  # new since the last night
    failures: list[tuple[str, Failure]]  # with their model, new since the last night
    deliveries: list[Delivery]
    has_index: bool = True

    @property
    def mail_owed(self) -> bool:
        return any(delivery.error for delivery in self.deliveries)

    @property
    def failed(self) -> bool:
        """Whether the run should exit with 1."""
        mail_failed = any(delivery.error or delivery.unrecorded for delivery in self.deliveries)
        return any(each.status in FAILING for each in self.standings) or bool(self.failures) or mail_failed

    def account(self) -> str:
        """A line per series, and where the reports and the mail are."""
        context = {"night": self, "standings": self.standings, "tally": tally(self.standings)}
        return render_template("archive/account.txt", **context, where=self.store.where, index=INDEX).strip()


def deliver(
    store: Store,
    crashed: Sequence[str] = (),
    server: MailServer | None = None,
    *,
    causes: Mapping[str, str] | None = None,
) -> Night:
    """Rebuild the index, send the news, and return the night's outcome.

    `crashed` names the models whose task died, and `causes` may say why. With no `server`, mail goes to
    ETALON_REPORTS_SMTP_URL, or else to the outbox.
    """
    crashes = {model: (causes or {}).get(model, "") for model in crashed}
    has_index = True
    try:
        found = refresh_index(store, crashes)
    except (StoreError, PermissionError) as error:
        # A full or read-only store can still be read, and its recipients must hear of it.
        has_index = False
        found = survey(
            store, crashes, fault=Message.of("unwritable", where=store.where(), cause=error.strerror or "")
        )
    deliveries = send_news(store, [*found.standings, *found.retired], server or MailServer.from_environment())

    failures = {(each.model, failure.id): failure for each in found.standings for failure in each.failures}
    lengths = {model: len(links) for model, links in found.links.items()}
    with suppress(StoreError, PermissionError):  # the next night then counts tonight's news as its own
        tonight = LastNight(
            at=clock.now(),
            links=lengths,
            failures=tuple(failures),
            crashes=crashes,
            missing_models=found.missing_models,
        )
        save_state(store, tonight)
    added = (link for model, links in found.links.items() for link in links[found.old_links[model] :])
    known = set(found.last_night.failures)
    return Night(
        store,
        found.standings,
        records=[link for link in added if link.kind == "record" and not link.on_demand],
        failures=[(model, failure) for (model, id), failure in failures.items() if (model, id) not in known],
        deliveries=deliveries,
        has_index=has_index,
    )
