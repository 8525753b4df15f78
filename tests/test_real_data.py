"""Public data sets and other tools' files, with figures that scikit-learn gave. Skipped without them."""

import json
import shlex
import tomllib
from pathlib import Path

import pytest


def assert_holds(expected, outcome, found=None):
    found = outcome.result if found is None else found
    for key, value in expected.items():
        if key == "counts":
            assert outcome.counts == value
        elif key == "cells":
            assert [list(cell.values()) for cell in found["confusion"]] == value
        elif isinstance(value, dict):
            assert_holds(value, outcome, found[key])
        else:
            assert found[key] == pytest.approx(value, abs=1e-6)


def test_expected_figures(shared, command):
    lines = (shared / "data/expected.jsonl").read_text().splitlines()
    assert lines
    for run in map(json.loads, lines):
        arguments = [shared / "data" / word if "/" in word else word for word in run["arguments"].split()]
        assert_holds(run["expect"], command("evaluate", *arguments, "--format", "json"))


def assert_case_holds(case, score):
    roles = case.keys() & {"etalon", "predictions", "training", "baseline"}
    files = {role: case[role].encode(case.get("encoding", "utf-8")) for role in roles}
    options = f"{case.get('options', '')} --format {shlex.quote(case.get('formats', 'json'))}"
    outcome = score(options=options, **files)
    # A case with both an error and figures is ambiguous, and either will do.
    if "error" in case and ("expect" not in case or outcome.status == 2):
        outcome.refused(*case["error"])
        return
    assert outcome.status == case.get("status", 0), outcome.output
    assert_holds(case["expect"], outcome)
    assert case.get("absent", "\0") not in json.dumps(outcome.result) + outcome.output


def cases(*names):
    folder = Path(__file__).resolve().parents[2] / "shared"
    files = [folder / name for name in names if (folder / name).exists()]
    return [
        pytest.param(case, id=case["name"])
        for file in files
        for case in tomllib.loads(file.read_text(encoding="utf-8"))["case"]
    ]


@pytest.mark.parametrize("case", cases("cases.toml", "field-cases.toml"))
def test_small_case(score, case):
    assert_case_holds(case, score)


def test_banking_interval_and_change(shared, score):
    folder = shared / "data/banking77"
    files = {"training": folder / "train.csv", "baseline": folder / "pred_v3.csv"}
    result = score(folder / "test.csv", folder / "pred_v2.csv", **files).result
    assert result["intervals"]["weighted_f1"] == pytest.approx([0.8569, 0.8808], abs=5e-5)
    comparison = result["comparison"]
    assert comparison["weighted_f1_change"] == pytest.approx(-0.02137, abs=5e-6)
    assert comparison["standard_error"] == pytest.approx(0.00396, abs=5e-6)
    assert (comparison["verdict"], comparison["broken"], comparison["fixed"]) == ("worse", 106, 41)


@pytest.mark.parametrize(
    "name",
    [
        *("huggingface_default.json", "huggingface_top_k_none.json", "comprehend_single.jsonl"),
        *("azure_single.json", "fasttext.txt"),
    ],
)
def test_single_topic_output_of_other_tools(shared, score, name):
    files = shared / "formats/etalon_single.csv", shared / "formats" / name
    score(*files).refused("--match row")
    assert score(*files, "--match row").counts == {
        "billing": [1, 1, 1, 0],
        "delivery": [1, 2, 0, 0],
        "returns": [0, 2, 0, 1],
    }


THREE_RIGHT = {"billing": [2, 1, 0, 0], "delivery": [1, 2, 0, 0], "returns": [1, 2, 0, 0]}


@pytest.mark.parametrize("name", ["comprehend_multi.jsonl", "azure_multi.json"])
def test_multi_topic_output_of_other_tools(shared, score, name):
    files = shared / "formats/etalon_multi.csv", shared / "formats" / name
    assert score(*files, "--match row --multi-topic").counts == THREE_RIGHT


@pytest.mark.parametrize(
    "name", ["doccano.jsonl", "doccano.csv", "label_studio_min.json", "label_studio.csv"]
)
def test_exports_of_labelling_tools(shared, score, name):
    outcome = score(shared / "formats" / name, shared / "formats/etalon_multi.csv", "--multi-topic")
    assert outcome.counts == THREE_RIGHT
    assert outcome.result["data"]["unlabelled"] == name.startswith("doccano")


def test_files_as_they_were_published(shared, score, tmp_path):
    folder = shared / "data/as-saved"

    def against_itself(name, options=""):
        return score(folder / name, (folder / name).read_bytes(), options)

    cooking = against_itself("cooking.valid", "--multi-topic").result
    assert (cooking["data"]["etalon_rows"], len(cooking["categories"])) == (3000, 629)
    assert "suggestion" not in against_itself("test1326itemPOLARITY.csv").refused(
        "header row is missing", "CATEGORY,TEXT"
    )
    against_itself("alarm_query.csv").refused("answer_annotation, answer_from_anno, answer_from_user")
    assert (
        against_itself("alarm_query.csv", "--text-column answer_from_user --category-column intent").status
        == 0
    )
