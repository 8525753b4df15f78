"""One model's night: decide what to score, score it, and say what is wrong."""

import difflib
from collections import defaultdict

from etalon_reports.archive.chain import Chain
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.manifest import Input, Record
from etalon_reports.archive.records import sweep
from etalon_reports.archive.timeline import Timeline, timelines
from etalon_reports.errors import CoverageError, InputError
from etalon_reports.nightly import job
from etalon_reports.nightly.approval import approved_baseline
from etalon_reports.nightly.arrivals import identify, in_folder
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.failures import blame
from etalon_reports.nightly.folders import Listing
from etalon_reports.nightly.memory import Attempt, Failure, Memory
from etalon_reports.settings import stem
from etalon_reports.storage import fingerprint


class ModelNight:
    def __init__(
        self, chain: Chain, copies: Copies, config: Config, listing: Listing, memory: Memory
    ) -> None:
        self.chain, self.copies, self.config = chain, copies, config
        self.listing, self.memory = listing, memory
        self.files = identify(listing, memory, chain, copies)
        self.predictions = in_folder(self.files, "predictions")
        self.etalons: dict[str, list[Input]] = defaultdict(list)
        for file in in_folder(self.files, "etalons"):
            self.etalons[stem(file.name)].append(file)
        self.written: list[Record] = []
        self._series, self._series_at = timelines(chain.links), len(chain.links)
        self._remembered = {(a.etalon, a.predictions.arrival): a for a in memory.attempts}
        self._attempts: dict[object, Attempt] = {}
        self._problems: list[Failure] = []

    @property
    def series(self) -> dict[str, Timeline]:
        """Up to date with the chain, which another run may be extending too."""
        timelines(self.chain.links[self._series_at :], self._series)
        self._series_at = len(self.chain.links)
        return self._series

    def work(self) -> Memory:
        """New files first, so that a changed rule is applied to the newest predictions only."""
        sweep(self.chain)
        all_rules = [rules for name in sorted(self.etalons) if (rules := self._rules(name))]
        past = {seen.file.arrival for seen in self.memory.files.values()}
        for predictions in self.predictions:
            # What other series took on earlier nights is no backlog for a new or changed etalon.
            settled = predictions.arrival in past and self._is_placed(predictions)
            for rules in all_rules:
                failed = self._remembered.get((rules.stem, predictions.arrival))
                if not settled or (failed and failed.coverage is None):
                    self._score_new(rules, predictions)
        waiting = [rules.stem for rules in all_rules if not self._bring_up_to_date(rules)]
        return self._conclude(waiting)

    def _rules(self, name: str) -> job.Rules | None:
        etalon, *others = self.etalons[name]
        settings = self.config.settings(name)
        try:
            if others:
                raise InputError(
                    f"{etalon.name} and {others[0].name} are both the etalon {name}. Remove or rename one."
                )
            approved = approved_baseline(self.chain, self.copies, self.files, name, settings.baseline)
        except InputError as error:
            self._problems.append(Failure(etalon=name, message=str(error)))
            return None
        return job.Rules(name, etalon, in_folder(self.files, "training"), settings, approved)

    def _is_placed(self, predictions: Input) -> bool:
        return any(timeline.holds(predictions) for timeline in self.series.values())

    def _score_new(self, rules: job.Rules, predictions: Input) -> None:
        while not self.series[rules.stem].holds(predictions):
            if self._attempt(rules, predictions):
                return

    def _bring_up_to_date(self, rules: job.Rules) -> bool:
        """Score the model's newest predictions by tonight's rules, if need be. False if the series waits."""
        while True:
            timeline = self.series[rules.stem]
            newest = timeline.newest
            heads = (other.newest.predictions for other in self.series.values() if other.newest)
            candidates = [
                head
                for head in sorted(heads, key=lambda head: head.order, reverse=True)
                if not timeline.holds(head) and (newest is None or head.order > newest.predictions.order)
            ]
            outdated = newest is None or rules.outdate(newest)
            if newest and outdated:
                candidates.append(newest.predictions)
            untried = [
                file
                for file in candidates
                if (rules.stem, file.arrival) not in self._attempts and self.copies.has(file)
            ]
            if not untried:
                return not outdated
            self._attempt(rules, untried[0], old=True)

    def _attempt(self, rules: job.Rules, predictions: Input, *, old: bool = False) -> bool:
        """False if another run extended the chain first, so that the decision has to be made again.

        `old` predictions were made before the etalon changed, so what they lack is not the model's fault.
        """
        timeline = self.series[rules.stem]
        slot, key = (rules.stem, predictions.arrival), rules.key(predictions)
        if (remembered := self._remembered.get(slot)) and remembered.key == key:
            self._attempts[slot] = remembered
            return True
        newest = timeline.newest
        changed_etalon = newest is not None and newest.inputs["etalon"].sha256 != rules.etalon.sha256
        try:
            record = job.score(
                self.chain, self.copies, rules, timeline, predictions, whole=old and changed_etalon
            )
        except InputError as error:
            # Its own predictions on its own etalon: only the settings can be at fault.
            unexplained = timeline.record_of(predictions) and not changed_etalon
            coverage = error.coverage if isinstance(error, CoverageError) and not unexplained else None
            self._attempts[slot] = Attempt(
                key=key, etalon=rules.stem, predictions=predictions, message=str(error), coverage=coverage
            )
            return True
        self.written += [record] if record else []
        return record is not None

    def _conclude(self, waiting: list[str]) -> Memory:
        latest = {}
        for name, timeline in self.series.items():
            if timeline.newest:
                repeats = [*self.predictions, *filter(None, [self.memory.latest.get(name)])]
                held = (file for file in repeats if timeline.holds(file))
                latest[name] = max([timeline.newest.predictions, *held], key=lambda file: file.order)
        attempts = tuple(self._attempts.values())
        names = ["", *self.etalons, *self.series]
        return Memory(
            fingerprint=fingerprint(self.listing.fingerprint, self.config.fingerprint),
            links=len(self.chain.links),
            head=self.chain.head,
            files=self.files,
            attempts=attempts,
            failures=(
                *self._misplaced(),
                *self._problems,
                *blame(attempts, self.series, latest, self.memory.failures),
            ),
            etalons=tuple(self.etalons),
            waiting=tuple(waiting),
            latest=latest,
            recipients={name: self.config.recipients(name) for name in names},
        )

    def _misplaced(self) -> list[Failure]:
        home, named = f"models/{self.chain.model}", self.config.named_etalons
        baselines = {f"{home}/{self.config.settings(name).baseline}" for name in self.etalons}
        approved = {f"{home}/{a.baseline.name}" for a in self.chain.approvals.values() if a.baseline}
        messages = [why for path, why in self.listing.strays.items() if path not in baselines | approved]
        if self.predictions and not self.etalons:
            messages.append(f"{home}/etalons/ holds no etalon to score {self.predictions[-1].name} on.")
        # A gate under a misspelt heading would never be applied.
        without_table = [name for name in self.etalons if name not in named]
        for name in (name for name in named if name not in self.etalons and name not in self.series):
            for meant in difflib.get_close_matches(name, without_table, n=1):
                messages.append(
                    f"{home}/settings.toml: [etalons.{name}] names no etalon. Did you mean {meant}?"
                )
        return [Failure(etalon=None, message=message) for message in messages]
