"""Whatever happens to a store, in whatever order, a clear fall is never OK.

The machine keeps its own account of what the store has been told, and so of what the status must be.
"""

import shutil
import tempfile
from dataclasses import dataclass
from unittest import mock

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from etalon_reports import nightly
from etalon_reports.nightly.folders import date_in
from tests.nightly.scene import BROKEN, Scene, answers, table, verbatims

SIGNED = {"by": "Ann", "reason": "Checked"}
# Wrong in twenty. Each is clearly worse than the one before it.
LEVELS = st.sampled_from([1, 5, 9])
HARMFUL = "threshold = 0.99"


@dataclass(eq=False)
class Version:
    wrong: int
    file: tuple[str, str]  # its date and name
    accepted: bool = False


class Store(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.scene = Scene(self.folder.name)
        self.patches = [
            mock.patch("etalon_reports.archive.clock.now", self.scene.now),
            mock.patch(
                "etalon_reports.report.render",
                lambda result, _: {
                    "result.json": result.to_json(),
                    "report.pdf": b"%PDF",
                    "report.html": b"",
                },
            ),
            mock.patch.dict("os.environ", {"ETALON_REPORTS_SMTP_URL": ""}),
        ]
        for patch in self.patches:
            patch.start()
        self.versions = []  # those that count, oldest first
        self.made, self.stem, self.setting, self.broken = 0, "main", "", False
        self.scene.etalon()
        self.configure("")

    def teardown(self):
        try:
            assert self.scene.audit(rescore=True).damage == []
        finally:
            for patch in self.patches:
                patch.stop()
            self.folder.cleanup()

    def configure(self, setting):
        self.setting = setting
        self.scene.settings(f"stale_after_days = 999\n{setting}")

    def write(self, wrong, name):
        self.made += 1
        # One more mistake makes each file's answers its own, so that none is an edited copy.
        rows = answers(wrong, slip=self.made % 8 * 20 + 10 + self.made // 8)
        lines = (f"{text},{category},0.6\n" for text, category in rows)
        self.scene.predict(("TEXT,CATEGORY,SCORE\n" + "".join(lines)).encode(), name)
        return Version(wrong, (str(date_in(name) or self.scene.today), name))

    def folders(self, version):
        rows = [row for row in self.scene.history() if not row["voided"]]
        return [row["folder"] for row in rows if (row["date"], row["predictions"]) == version.file]

    @rule(wrong=LEVELS, overwrite=st.booleans())
    def arrive(self, wrong, overwrite):
        self.versions.append(self.write(wrong, "latest.csv" if overwrite else f"{self.scene.today}.csv"))
        self.broken = False

    @precondition(lambda self: self.versions)
    @rule(wrong=LEVELS)
    def arrive_late(self, wrong):
        self.versions.insert(0, self.write(wrong, f"{2025 - self.made}-01-01.csv"))

    @rule()
    def arrive_broken(self):
        self.scene.predict(BROKEN + str(self.scene.today).encode())
        self.broken = True

    @rule(n=st.sampled_from([160, 180, 200]), corrected=st.integers(0, 3))
    def change_the_etalon(self, n, corrected):
        rows = [(text, "Staff" if i < corrected else label) for i, (text, label) in enumerate(verbatims(n))]
        self.scene.write(f"models/shop/etalons/{self.stem}.csv", table(rows))

    @precondition(lambda self: self.versions)
    @rule()
    def rename_the_etalon(self):
        old, self.stem = self.stem, self.stem + "x"
        self.scene.path(f"models/shop/etalons/{old}.csv").rename(
            self.scene.path(f"models/shop/etalons/{self.stem}.csv")
        )

    @rule(
        setting=st.sampled_from(
            ["", "beta = 2", "threshold = 0.2", "fail_if_worse = true", "min_weighted_f1 = 0.99"]
        )
    )
    def change_the_settings(self, setting):
        self.configure(setting)

    @precondition(lambda self: self.versions)
    @rule()
    def try_a_harmful_setting(self):
        before = self.setting
        self.configure(HARMFUL)
        assert self.status(self.scene.run()) != "OK"
        self.configure(before)

    @precondition(lambda self: self.versions)
    @rule()
    def accept(self):
        nightly.accept(self.scene.store, "shop", self.stem, **SIGNED)
        self.versions[-1].accepted = True

    @precondition(lambda self: len(self.versions) > 1 and not self.broken)
    @rule(data=st.data())
    def void(self, data):
        version = data.draw(st.sampled_from(self.versions[:-1]))
        while folders := self.folders(version):
            nightly.void(self.scene.store, folders[-1], **SIGNED)
        self.versions.remove(version)

    @rule()
    def lose_the_state(self):
        records = self.scene.history()
        shutil.rmtree(self.scene.path("state"))
        self.scene.run()
        assert self.scene.history() == records

    @staticmethod
    def status(night):
        (standing,) = night.standings
        return standing.status

    @invariant()
    def a_clear_fall_is_never_ok_and_all_else_is(self):
        night = self.scene.run()
        since = max((at for at, version in enumerate(self.versions) if version.accepted), default=0)
        fell = bool(self.versions) and self.versions[-1].wrong > min(v.wrong for v in self.versions[since:])
        if self.broken:
            expected = "failed"
        elif not self.versions:
            expected = "waiting"
        elif "min_weighted_f1" in self.setting or (fell and "fail_if_worse" in self.setting):
            expected = "failed gate"
        else:
            expected = "worse" if fell else "OK"
        assert self.status(night) == expected, night.account()
        assert self.status(nightly.survey(self.scene.store)) == expected
        # The newest report agrees with the status, unless a person has accepted it as it is.
        if self.versions and not self.versions[-1].accepted:
            record = night.standings[0].record
            assert any(problem.status == "worse" for problem in record.problems) == fell


TestStore = Store.TestCase
TestStore.settings = settings(
    max_examples=40,
    stateful_step_count=20,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # shrinking a failure would take many minutes
    suppress_health_check=list(HealthCheck),
)
