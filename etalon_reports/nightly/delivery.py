"""The night's last step: statuses, the index and the mail."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import Field, ValidationError

from etalon_reports.archive.chain import archived_models
from etalon_reports.archive.index import write_index
from etalon_reports.archive.manifest import INDEX, Frozen, Record
from etalon_reports.archive.status import Standing, tally, worst_first
from etalon_reports.errors import InputError
from etalon_reports.mail.post import Delivery, tell
from etalon_reports.mail.server import MailServer
from etalon_reports.nightly import folders
from etalon_reports.nightly.standings import stand
from etalon_reports.report.templating import render_template
from etalon_reports.storage import Store

_LAST_NIGHT = "state/night.json"


class _LastNight(Frozen):
    links: dict[str, int] = Field(default_factory=dict)  # the length of each model's chain
    failures: tuple[tuple[str, str], ...] = ()  # (model, message)


@dataclass(frozen=True)
class Night:
    store: Store
    standings: list[Standing]  # the worst first
    records: list[Record]  # new since the last night
    failures: list[tuple[str, str]]  # (model, message), new since the last night
    deliveries: list[Delivery]

    @property
    def mail_owed(self) -> bool:
        return any(delivery.error for delivery in self.deliveries)

    @property
    def failed(self) -> bool:
        blocking = any(standing.status in ("failed", "failed gate") for standing in self.standings)
        return blocking or bool(self.failures) or self.mail_owed

    def account(self) -> str:
        """A line per series, and where the reports and the mail are."""
        noted = {(standing.model, note) for standing in self.standings for note in standing.notes}
        return render_template(
            "archive/account.txt",
            night=self,
            tally=tally(self.standings),
            cleared=[failure for failure in self.failures if failure not in noted],
            width=max(len(standing.key) for standing in self.standings),
            where=self.store.where,
            index=INDEX,
        ).strip()


def deliver(
    store: Store,
    crashed: Sequence[str] = (),
    server: MailServer | None = None,
    *,
    causes: Mapping[str, str] | None = None,
) -> Night:
    """`crashed` names the models whose task died, and `causes` may say why.

    With no `server`, mail goes to ETALON_REPORTS_SMTP_URL, or else to the outbox.
    """
    present = folders.models(store)
    standings, links = [], {}
    for model in sorted({*present, *archived_models(store), *crashed}):
        crash = (causes or {}).get(model, "") if model in crashed else None
        series, links[model] = stand(store, model, present=model in present, crash=crash)
        standings += series
    if not standings:
        raise InputError(f"The store {store.where()} has no model. Add a folder for each under models/.")
    standings = worst_first(standings)
    write_index(store, standings, links)
    deliveries = tell(store, standings, server or MailServer.from_environment())

    last = _LastNight()
    with suppress(ValidationError):
        last = _LastNight.model_validate_json(store.read(_LAST_NIGHT) or b"")
    failures = dict.fromkeys((each.model, message) for each in standings for message in each.failures)
    tonight = _LastNight(links={model: len(own) for model, own in links.items()}, failures=tuple(failures))
    if tonight != last:
        store.replace(_LAST_NIGHT, tonight.model_dump_json().encode())
    added = (link for model, own in links.items() for link in own[last.links.get(model, 0) :])
    records = [link for link in added if link.kind == "record" and not link.on_demand]
    known = set(last.failures)
    return Night(store, standings, records, [each for each in failures if each not in known], deliveries)
