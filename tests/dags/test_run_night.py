"""scripts/nightly, and the Python that it runs once the set-up is done."""

import subprocess

import pytest

from etalon_reports import history
from tests.dags.conftest import ROOT, needs_the_exception


def test_it_prints_the_account_and_not_the_log(airflow, store, add_model):
    for name in ("one", "two", "three"):
        add_model(name)
    add_model("broken", "nothing,useful\n1,2\n")
    done = airflow.script()
    assert done.returncode == 1
    assert done.stdout.count("report.pdf") == 3
    assert "latest.csv" in done.stdout
    assert len(done.stderr.splitlines()) == 1
    assert sorted(history(store)["model"]) == ["one", "three", "two"]
    assert "etalon_nightly.score" in (store.parent / "airflow.log").read_text()


@needs_the_exception
def test_a_mistyped_store_is_a_usage_error(airflow, tmp_path):
    done = airflow.script(ETALON_REPORTS_STORE=str(tmp_path / "mistyped"))
    assert (done.returncode, done.stdout) == (2, "")
    assert "mistyped does not exist" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status"), [(["--help"], 0), (["a", "b"], 2), ([""], 2), (["--store"], 2)]
)
def test_usage(arguments, status):
    done = subprocess.run([ROOT / "scripts/nightly", *arguments], capture_output=True, text=True)
    assert done.returncode == status
    assert (done.stderr if status else done.stdout).startswith("Usage")
