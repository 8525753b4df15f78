import io
import json
import shlex
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest

from etalon_reports import cli

pytest_plugins = ["tests.servers"]


@pytest.fixture
def shared():
    """Real data that is kept outside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("there is no shared folder beside the checkout")
    return folder


@dataclass
class Outcome:
    status: int
    output: str
    result: dict | None

    @property
    def counts(self):
        assert self.result, self.output
        return {c["name"]: [c["tp"], c["tn"], c["fp"], c["fn"]] for c in self.result["categories"]}

    @property
    def figures(self):
        """The result without what names and hashes its files."""
        assert self.result, self.output
        return {key: value for key, value in self.result.items() if key not in ("files", "date")}

    def refused(self, *words):
        assert self.status == 2, self.output
        for word in words:
            assert word in self.output
        return self.output


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command line in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        written = tmp_path / "report" / "result.json"
        written.unlink(missing_ok=True)
        output = io.StringIO()
        with redirect_stdout(output), redirect_stderr(output), pytest.raises(SystemExit) as stop:
            cli.invoke(list(map(str, arguments)))
        result = json.loads(written.read_bytes()) if written.exists() else None
        return Outcome(stop.value.code, output.getvalue(), result)

    return run


@pytest.fixture
def score(command):
    """`evaluate` on files given as text, bytes or paths."""

    def saved(name, content):
        if not isinstance(content, Path):
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return content if isinstance(content, Path) else name

    def run(etalon, predictions=None, options="", **others):
        arguments = [saved("etalon.csv", etalon)]
        arguments += [] if predictions is None else [saved("predictions.csv", predictions)]
        for role, content in others.items():
            arguments += [
                f"--{role}",
                saved(f"{role}.toml" if role == "settings" else f"{role}.csv", content),
            ]
        return command("evaluate", *arguments, "--format", "json", *shlex.split(options))

    return run
