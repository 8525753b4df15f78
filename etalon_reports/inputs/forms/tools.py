"""What is particular to the files of Amazon Comprehend, Azure, doccano and Label Studio."""

from typing import Any

from etalon_reports.errors import InputError
from etalon_reports.inputs.forms import records
from etalon_reports.inputs.forms.records import Fields
from etalon_reports.inputs.table import NO_ANSWER, Table

_FAILED = {"PREDICTED": NO_ANSWER}


def recognise(table: Table) -> Table:
    """The table, marked with doccano's habits if it is doccano's.

    It joins labels with #, and gives no label to what nobody has looked at yet.
    """
    if {"id", "text", "label", "Comments"} <= set(table.columns):
        table.separator, table.empty = None if table.has_lists else "#", "unlabelled"
    return table


def is_known(record: Any) -> bool:
    """Is this one result of a tool whose results are read together?"""
    return _is_comprehend(record) or _is_task(record) or bool(_azure_results(record))


def from_results(name: str, results: list[Any], first_row: int = 1) -> Table:
    first = results[0] if results else None
    if _is_comprehend(first):
        return _comprehend(name, results)
    if _is_task(first):
        return _label_studio(name, results)
    if _azure_results(first):
        return _azure(name, [_azure_results(response) for response in results])
    return records.from_list(name, results, first_row)


def _is_comprehend(record: Any) -> bool:
    return isinstance(record, dict) and "File" in record and "Line" in record


def _comprehend(name: str, results: list[Any]) -> Table:
    """The results in the order of the input. Line, from 0, is the row that each one answers."""
    by_line: dict[int, Fields] = {}
    for row, result in enumerate(results, 1):
        line = str(result["Line"]) if _is_comprehend(result) else ""
        if not line.isdecimal() or int(line) in by_line or int(line) > 10 * len(results) + 1000:
            raise InputError(
                f"{name}, row {row}: its Line is missing, repeated or far past the end. "
                "Keep the whole results of one input file."
            )
        labels = result.get("Classes", result.get("Labels"))
        by_line[int(line)] = _FAILED if labels is None else {"PREDICTED": labels}
    return records.from_list(name, [by_line.get(line, _FAILED) for line in range(max(by_line) + 1)])


def _azure_results(document: Any) -> list[Fields]:
    """The "results" objects, wherever the version of the API has put them."""
    if not isinstance(document, dict):
        return []
    if isinstance(document.get("documents"), list) and isinstance(document.get("errors"), list):
        return [document]
    tasks = document.get("items")
    inner = tasks if isinstance(tasks, list) else [document.get("tasks"), document.get("results")]
    return [result for part in inner for result in _azure_results(part)]


def _azure(name: str, responses: list[list[Fields]]) -> Table:
    results = [result for response in responses for result in response]
    answers: list[Fields] = [
        {
            "ID": str(document.get("id")),
            "PREDICTED": document.get("class", document.get("classes", NO_ANSWER)),
        }
        for result in results
        for document in (*result["documents"], *result["errors"])
        if isinstance(document, dict)
    ]
    ids = [answer["ID"] for answer in answers]
    if len(responses) > 1 and len(set(ids)) < len(ids):
        # Each job numbered its documents anew, so the IDs say only where they stand within it.
        answers = [{"PREDICTED": answer["PREDICTED"]} for answer in answers]
    numbered = len(set(ids)) == len(ids) and all(map(str.isdecimal, ids))
    failures = any(result["errors"] for result in results)
    # Failed documents are listed apart, so only their numbers can put them back in place.
    if numbered and failures:
        answers.sort(key=lambda answer: int(answer["ID"]))
    table = records.from_list(name, answers)
    table.ordered = (numbered or not failures) and all(responses)
    return table


def _is_task(record: Any) -> bool:
    """A task of Label Studio's full export."""
    return (
        isinstance(record, dict)
        and isinstance(record.get("data"), dict)
        and isinstance(record.get("annotations"), list)
    )


def _label_studio(name: str, tasks: list[Any]) -> Table:
    """A row for each annotation, as in Label Studio's shorter exports. A task with none counts as skipped."""
    rows = []
    for task in filter(_is_task, tasks):
        for annotation in _dicts(task["annotations"]) or [{"was_cancelled": True}]:
            labeller = annotation.get("completed_by")
            about = {
                "annotator": labeller.get("id") if isinstance(labeller, dict) else labeller,
                "was_cancelled": annotation.get("was_cancelled"),
            }
            rows.append(({"id": task.get("id")} | task["data"] | about, _choices(annotation)))
    questions = tuple(sorted({question for _, choices in rows for question in choices}))
    if len(questions) == 1:  # it holds the categories, whatever it is called
        rows = [(row, choices | {"CATEGORY": choices.get(questions[0])}) for row, choices in rows]
    blank = dict.fromkeys(questions)
    table = records.from_list(name, [row | blank | choices for row, choices in rows])
    table.questions = questions
    return table


def _choices(annotation: Fields) -> Fields:
    return {
        str(result.get("from_name")): result["value"]["choices"]
        for result in _dicts(annotation.get("result"))
        if isinstance(result.get("value"), dict) and "choices" in result["value"]
    }


def _dicts(items: Any) -> list[Fields]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
