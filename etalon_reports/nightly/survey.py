"""Where every series of a store stands. Nothing is scored."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from etalon_reports.archive.chain import archived_models
from etalon_reports.archive.index import write_index
from etalon_reports.archive.manifest import Manifest
from etalon_reports.archive.standing import Standing, tally, worst_first
from etalon_reports.errors import InputError
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly import calls, folders
from etalon_reports.nightly.cache import LastNight, load_state
from etalon_reports.nightly.config import STORE_FILE
from etalon_reports.nightly.headings import misspelt_categories, misspelt_etalons
from etalon_reports.nightly.status import ModelState, read_model, standings
from etalon_reports.report.templating import render_template, word
from etalon_reports.storage import Store


@dataclass(frozen=True)
class Survey:
    """Where every series of a store stands."""

    store: Store
    standings: list[Standing]  # the worst first
    retired: list[Standing]
    links: dict[str, list[Manifest]]  # by model
    old_links: dict[str, int]  # by model, how many links are from before the last night's end
    last_night: LastNight
    missing_models: tuple[str, ...]  # those that are to be called, but are not in the store

    def account(self) -> str:
        """The text that `status` prints."""
        return render_template(
            "archive/status.txt",
            standings=self.standings,
            tally=tally(self.standings),
            last_night=Message.of("last_night", at=self.last_night.at),
            where=self.store.where,
        ).strip()

    def rows(self) -> list[dict[str, Any]]:
        """The list that `status --json` prints."""
        return [
            {
                "model": each.model,
                "etalon": each.etalon,
                "status": each.status,
                "reasons": list(map(word, each.reasons)),
                "folder": each.record and each.record.folder,
                "unscored": each.unscored,
                "last_night": self.last_night.at and self.last_night.at.isoformat(timespec="seconds"),
            }
            for each in self.standings
        ]


def survey(
    store: Store,
    crashes: Mapping[str, str] | None = None,
    *,
    save_caches: bool = False,
    fault: Message | None = None,
) -> Survey:
    """Work out where every series stands.

    `crashes` are the models whose task died, each with the cause: by default, the last night's. `fault` fails
    every model.
    """
    last, present = load_state(store, LastNight), folders.models(store)
    # Only a night is sure to have the operator's file.
    missing_models = last.missing_models if crashes is None else calls.missing_models(store, present)
    crashes = last.crashes if crashes is None else crashes
    names = sorted({*present, *archived_models(store), *crashes, *missing_models})
    if not names:
        raise InputError(f"The store {store.where()} has no model. Add a folder for each under models/.")
    models = {
        name: read_model(store, name, present=name in present, save_caches=save_caches) for name in names
    }
    if fault:  # it is why any task crashed
        for name in present:
            models[name].faults.append(fault)
    else:
        for name, cause in crashes.items():
            models[name].faults.append(Message.of("crashed", cause=cause))
    for name in set(missing_models) - set(present):
        models[name].faults.append(Message.of("no_such_model", model=name))
    for name in present:
        models[name].faults += _misspelt_headings(models[name], list(models.values()))
    old_links = {name: last.links.get(name, model.cache.began_at_link or 0) for name, model in models.items()}
    every = worst_first(
        each for name, model in models.items() for each in standings(model, old_links[name], last.at)
    )
    return Survey(
        store,
        standings=[each for each in every if not each.is_retired],
        retired=[each for each in every if each.is_retired],
        links={name: list(model.plan.links) for name, model in models.items()},
        old_links=old_links,
        last_night=last,
        missing_models=missing_models,
    )


def refresh_index(store: Store, crashes: Mapping[str, str] | None = None) -> Survey:
    """Survey the store, and write archive/index.html from that."""
    found = survey(store, crashes, save_caches=True)
    write_index(store, found.standings, found.links)
    return found


def _misspelt_headings(model: ModelState, all_models: list[ModelState]) -> Iterator[Message]:
    """The headings that name nothing, in the model's own settings and in the store's."""
    for path, file in model.plan.config.files.items():
        scope = all_models if path == STORE_FILE else [model]
        yield from misspelt_etalons(path, file, {name for each in scope for name in each.etalons})
        yield from misspelt_categories(path, file, [each.categories for each in scope])
