"""What is particular to the files of Amazon Comprehend, Azure and doccano."""

from typing import Any

from etalon_reports.errors import InputError
from etalon_reports.inputs.forms import records
from etalon_reports.inputs.forms.records import Record
from etalon_reports.inputs.table import NO_ANSWER, Table

_FAILED = {"PREDICTED": NO_ANSWER}


def recognise(table: Table) -> Table:
    """doccano joins labels with #, and gives no label to what nobody has looked at yet."""
    if {"id", "text", "label", "Comments"} <= set(table.columns):
        table.separator, table.empty = "#", "unlabelled"
    return table


def is_comprehend(record: Any) -> bool:
    return isinstance(record, dict) and "File" in record and "Line" in record


def from_results(name: str, results: list[Any], first_row: int = 1) -> Table:
    if results and is_comprehend(results[0]):
        return comprehend(name, results)
    return records.from_list(name, results, first_row)


def comprehend(name: str, results: list[Any]) -> Table:
    """Results come in any order; Line, from 0, is the row that each one answers."""
    by_line: dict[int, Record] = {}
    for row, result in enumerate(results, 1):
        line = str(result["Line"]) if is_comprehend(result) else ""
        if not line.isdecimal() or int(line) in by_line or int(line) > 10 * len(results) + 1000:
            raise InputError(
                f"{name}, row {row}: its Line is missing, repeated or far past the end. "
                "Keep the whole results of one input file."
            )
        labels = result.get("Classes", result.get("Labels"))
        by_line[int(line)] = _FAILED if labels is None else {"PREDICTED": labels}
    return records.from_list(name, [by_line.get(line, _FAILED) for line in range(max(by_line) + 1)])


def azure_results(document: Any) -> list[Record]:
    """The "results" objects, wherever the version of the API has put them."""
    if not isinstance(document, dict):
        return []
    if isinstance(document.get("documents"), list) and isinstance(document.get("errors"), list):
        return [document]
    tasks = document.get("items")
    inner = tasks if isinstance(tasks, list) else [document.get("tasks"), document.get("results")]
    return [result for part in inner for result in azure_results(part)]


def azure(name: str, results: list[Record]) -> Table:
    answers: list[Record] = [
        {
            "ID": str(document.get("id")),
            "PREDICTED": document.get("class", document.get("classes", NO_ANSWER)),
        }
        for result in results
        for document in (*result["documents"], *result["errors"])
        if isinstance(document, dict)
    ]
    numbered = all(answer["ID"].isdecimal() for answer in answers)
    failures = any(result["errors"] for result in results)
    # Failed documents are listed apart, so only their numbers can put them back in place.
    if numbered and failures:
        answers.sort(key=lambda answer: int(answer["ID"]))
    table = records.from_list(name, answers)
    table.ordered = numbered or not failures
    return table
