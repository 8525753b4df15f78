import dataclasses
import datetime as dt
import random
import shutil

import pandas as pd
import pytest

import etalon_reports
from etalon_reports.evaluation.result import SeriesFacts, TrendPoint
from etalon_reports.report import render


def _evaluate(rows, **options):
    table = pd.DataFrame(rows, columns=["TEXT", "CATEGORY", "PREDICTED", "SCORE"][: len(rows[0])])
    return etalon_reports.evaluate(table, **options)


def _rows(names, each=12, right=0.7, seed=1):
    """Synthetic verbatims; every text starts with "verbatim-"."""
    chance = random.Random(seed)
    return [
        (f"verbatim-{i}-{j}", name, name if chance.random() < right else chance.choice(names))
        for i, name in enumerate(names)
        for j in range(each)
    ]


@pytest.fixture(scope="session")
def score():
    """Evaluate (text, actual, predicted[, score]) rows."""
    return _evaluate


@pytest.fixture(scope="session")
def synthetic_rows():
    return _rows


@pytest.fixture(scope="session")
def shop():
    """Price: TP 16, FN 4, FP 6. Staff: TP 14, FN 6, FP 3. Shop: TP 10, FN 0, FP 1."""
    cells = [
        *(("Price", "Price", 16), ("Price", "Staff", 3), ("Price", "Shop", 1)),
        *(("Staff", "Staff", 14), ("Staff", "Price", 6), ("Shop", "Shop", 10)),
    ]
    rows = [
        (f"verbatim-{actual}-as-{predicted}-{i}", actual, predicted, 0.5 + i / 100)
        for actual, predicted, count in cells
        for i in range(count)
    ]
    return _evaluate(rows, model="shop")


@pytest.fixture(scope="session")
def topics():
    """Price: TP 12, FN 3, FP 0. Staff: TP 16, FN 0, FP 3."""
    kinds = [("Price|Staff", "Price|Staff", 12), ("Price", "Staff", 3), ("Staff", "Staff", 4)]
    rows = [(f"verbatim-{kind}-{i}", a, p) for kind, (a, p, count) in enumerate(kinds) for i in range(count)]
    return _evaluate(rows, multi_topic=True)


@pytest.fixture(scope="session")
def fullest():
    """Every section and nearly every warning, with names, titles and file names as long as can be."""
    names = [f"{'WIDE_NAME_OF_A_CATEGORY_' * 5}{i}" for i in range(7)]
    table = pd.DataFrame(_rows(names, each=15, right=0.3), columns=["TEXT", "CATEGORY", "PREDICTED"])
    table["channel"] = ["web", "shop", "phone"] * 35
    etalon = table[["TEXT", "CATEGORY", "channel"]]
    result = etalon_reports.evaluate(
        etalon,
        table[["TEXT", "PREDICTED"]].assign(SCORE=[0.3 + i / 200 for i in range(105)])[6:],
        baseline=etalon[["TEXT", "CATEGORY"]],
        training=pd.DataFrame(
            {"TEXT": ["verbatim-3-1", "VERBATIM-3-2", "x"], "CATEGORY": [*names[:2], "Other"]}
        ),
        model="A model with a very long name " * 8,
        title="An etalon with a very long title " * 8,
        slice="channel",
        beta=2,
        min_weighted_f1=0.9,
        min_category_f1=0.9,
        fail_if_worse=True,
    )
    trend = [TrendPoint(dt.date(2026, 1, day), 0.8, (0.7, 0.9), day == 9) for day in range(1, 29)]
    counts = dict.fromkeys(["no_text", "merged_rows", "unlabelled", "conflicting"], 123_456) | {
        "abstained": 50
    }
    return dataclasses.replace(
        result,
        files=tuple(dataclasses.replace(file, name="long-file-name-" * 20) for file in result.files),
        series=SeriesFacts(tuple(trend), ("predictions", "settings"), on_demand=True),
        data=dataclasses.replace(result.data, **counts, conflicting_predictions=9, unmatched_predictions=9),
        findings=dataclasses.replace(result.findings, accuracy_misleads=True, perfect=True),
    )


@pytest.fixture(scope="session")
def awkward():
    """Texts and names that a page, a PDF or a spreadsheet might take for something else."""
    return _evaluate(
        [
            ("=1+1", "=SUM(A1)", "<b>Staff</b>"),
            ("</script><script>document.title='run'</script>", "<b>Staff</b>", "{{7*7}}"),
            ("https://example.org/ \x01", "{{7*7}}", "<r>&</r>"),
            ("<r><t>&</r>", "<r>&</r>", "bell\x07"),
            ("😀" * 20_000, "bell\x07", "=SUM(A1)"),
        ],
        model='<img src="x">',
        title="</style><i>title",
    )


@pytest.fixture(scope="session")
def changed():
    """Against its baseline: Price has 30 newly missed, and Staff 31 newly wrongly given."""
    kinds = [  # label, the baseline's answer, the answer now
        *(("Price", "Price", "Staff", 30), ("Price", "Price", "Price", 10), ("Price", "Shop", "Shop", 3)),
        *(
            ("Shop", "Price", "Shop", 2),
            ("Shop", "I cannot say", "Staff", 1),
            ("Staff", "Staff", "Staff", 40),
        ),
    ]
    rows = [(f"verbatim-{a}-{b}-{c}-{i}", a, b, c) for a, b, c, count in kinds for i in range(count)]
    table = pd.DataFrame(rows, columns=["TEXT", "CATEGORY", "before", "now"])
    now, before = (table[["TEXT"]].assign(PREDICTED=table[column]) for column in ("now", "before"))
    return etalon_reports.evaluate(table[["TEXT", "CATEGORY"]], now, baseline=before)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(params=[1280, 390])
def visit(browser, tmp_path, request):
    """Opens a report, and afterwards checks that it raised no error and made no request."""
    page = browser.new_page(viewport={"width": request.param, "height": 800})
    page.set_default_timeout(10_000)
    path, trouble = tmp_path / "report.html", []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.message))
    page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))

    def open_report(result, html=None):
        path.write_bytes(html or render(result, result.examples, ["html"])["report.html"])
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert trouble == []
