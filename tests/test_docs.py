"""The docs' examples run, and say what the product does."""

import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import typer

from etalon_reports import cli, evaluate
from etalon_reports.evaluation.result import Result
from etalon_reports.settings import Settings, SettingsFile

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL)


def follow(page, command):
    """Saves each named block as a file, and runs the Python and the console sessions."""
    namespace = {}
    for kind, name, body in blocks(page):
        if name:
            Path(name).write_text(body, encoding="utf-8")
        if kind == "toml":
            SettingsFile(body.encode(), str(page))
        elif kind == "python":
            exec(body, namespace)
        elif kind == "console":
            for session in body.split("$ ")[1:]:
                line, *expected = session.splitlines()
                outcome = command(*shlex.split(line, comments=True)[1:])
                assert outcome.status == 0, outcome.output
                assert [text for text in expected if text not in outcome.output] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, command):
    follow(page, command)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(path), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_exist(page):
    commands = typer.main.get_command(cli.app).commands
    for name, rest in re.findall(r"(?:^|\$ |`)etalon-reports ([a-z]+)([^`#\n]*)", read(page), re.MULTILINE):
        options = {flag for parameter in commands[name].params for flag in parameter.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= options | {"--help"}


@pytest.mark.parametrize(
    "name", ["README.md", "docs/inputs.md", "docs/python.md", "docs/settings.md", "docs/nightly.md"]
)
def test_the_examples_of_the_first_release_still_work(name, command):
    shown = subprocess.run(["git", "-C", ROOT, "show", f"fe02126:{name}"], capture_output=True)
    if shown.returncode:
        pytest.skip("The history is not here.")
    (page := Path("page.md").resolve()).write_bytes(shown.stdout)
    assert blocks(page)
    follow(page, command)


def test_each_form_on_the_inputs_page_gives_the_same_score(command):
    follow("docs/inputs.md", command)
    files = {path.name for path in Path().glob("*.*")} - {"etalon.csv", "topics.csv"}
    assert len(files) > 15
    for name in files:
        pair = (name, "labels.csv") if name.startswith("etalon-") else ("etalon.csv", name)
        report = evaluate(*pair, match="row" if name.startswith("row-") else None)
        assert [(c.name, c.tp, c.fp, c.fn) for c in report.categories] == [
            ("Food", 1, 1, 0),
            ("Room", 1, 0, 1),
        ], name
    topics = evaluate("topics.csv", shutil.copy("topics.csv", "copy"), multi_topic=True, empty="no-topic")
    assert (topics.n, [c.total for c in topics.categories]) == (4, [2, 2, 2])


def test_every_setting_and_field_is_documented():
    def first_cells(page):
        return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)", read(page), re.MULTILINE))))

    assert first_cells("docs/settings.md") == set(Settings.model_fields)
    assert first_cells("docs/python.md") == {field.name for field in fields(Result)}


def test_the_scikit_learn_example(command):
    command("demo", "store")
    labelled = next(
        path for path in sorted(Path("store").glob("models/*/training/*")) if b"|" in path.read_bytes()
    )
    done = subprocess.run(
        [sys.executable, ROOT / "examples/scikit_learn.py", labelled], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "which is better" in done.stdout
    assert Path("report/report.pdf").exists()


def test_the_language_model_example(command, json_server, monkeypatch):
    Path("etalon.csv").write_text("TEXT,CATEGORY\ncold soup,Food\nnoisy fan,Room\nthin walls,Room\n")

    def chat(body):
        answer = "Room\n" if "fan" in body["messages"][-1]["content"] else "Food"
        return {"choices": [{"message": {"role": "assistant", "content": answer}}]}

    server = json_server(chat)
    monkeypatch.setenv("CHAT_TOKEN", "t0ken")
    arguments = [ROOT / "examples/language_model.py", "etalon.csv", server.url, "small"]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "66.7%" in Path("report/report.md").read_text()
    assert [headers["Authorization"] for headers in server.headers] == ["Bearer t0ken"] * 3


def test_the_pull_request_gate(command, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    rows = "".join(f"text {i},{'Food' if i % 2 else 'Room'}\n" for i in range(60))
    for name in ("etalon.csv", "approved.csv"):
        Path(name).write_text(f"TEXT,CATEGORY\n{rows}")
    Path("classifier.py").write_text("def classify(texts):\n    return ['Food'] * len(texts)\n")
    (workflow,) = (body for kind, _, body in blocks("docs/ci.md") if kind == "yaml")
    outcome = command(*shlex.split(re.search(r"etalon-reports (evaluate.*?)\n +- ", workflow, re.DOTALL)[1]))
    assert outcome.status == 1, outcome.output
    assert "fell from 100% to 33.3%" in Path("report/report.md").read_text()
