"""The Airflow DAGs: the night, and the two forms. To deploy them, copy this file to the DAGs folder.

Airflow parses it every half minute, so the package is imported inside the tasks.
"""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from airflow.sdk import Connection, Param, conf, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowException, AirflowFailException, AirflowNotFoundException

if TYPE_CHECKING:
    from airflow.sdk import Context

    from etalon_reports.nightly import MailServer, Store

logging.getLogger("weasyprint.progress").setLevel(logging.WARNING)  # else ten lines for each PDF
log = logging.getLogger("airflow.task")


def log_reason(context: Context) -> None:
    """End a failed task's log with the reason, which Airflow puts above a long traceback."""
    log.info("::endgroup::")  # Airflow folds away what follows the traceback
    for line in str(context.get("exception") or "").splitlines():
        log.error("%s", line)


# The settings that etalon_verify's form has, with their fields' titles.
VERIFY_FIELDS = {
    "multi_topic": "Multitopic",
    "threshold": "Threshold",
    "categories_count": "Categories Count",
}
SCHEDULE = os.environ.get("ETALON_REPORTS_SCHEDULE") or "0 2 * * *"
TASK_DEFAULTS = {
    "retries": 2,
    # Mapped tasks ignore this setting unless it is passed on.
    "retry_delay": timedelta(seconds=conf.getint("core", "default_task_retry_delay")),
    # Only one run is active at a time, so a hung task would block every later night.
    # A retry keeps the records already made.
    "execution_timeout": timedelta(hours=6),
    "on_failure_callback": log_reason,
    "on_retry_callback": log_reason,
}


@dag(
    schedule=None if SCHEDULE == "manual" else SCHEDULE,
    start_date=datetime(2025, 1, 1, tzinfo=UTC),  # the schedule takes its time zone from this
    catchup=False,
    max_active_runs=1,
    default_args=TASK_DEFAULTS,
    tags=["etalon"],
)
def etalon_nightly() -> None:
    """Scores what is new in the store, archives the reports and mails the news."""

    @task
    def discover() -> list[str]:
        from etalon_reports import nightly

        with open_store() as store:
            return nightly.discover(store)

    @task(map_index_template="{{ task.op_kwargs['model'] }}")
    def score(model: str) -> dict[str, Any]:
        from etalon_reports import nightly

        with open_store() as store:
            outcome = nightly.score_model(store, model)
        # A failed task returns nothing, and deliver must tell bad input from a crash.
        get_current_context()["ti"].xcom_push("finished", model)
        if outcome["failures"]:
            raise AirflowFailException("\n".join(outcome["failures"]))
        return outcome

    # The run takes its state from this last task, so it must fail whenever the night did.
    @task(trigger_rule="all_done")
    def deliver(models: list[str] | None) -> None:
        from etalon_reports import nightly

        if models is None:
            raise AirflowFailException(
                "The store could not be read, so nothing was scored. See discover's log."
            )
        ti = get_current_context()["ti"]
        # Given one task's name and not a list, a lone model would come back as a string.
        finished = set(ti.xcom_pull(task_ids=["score"], key="finished"))
        with open_store() as store:
            night = nightly.deliver(
                store, [model for model in models if model not in finished], mail_server()
            )
        ti.xcom_push("account", night.account())
        if night.mail_owed:
            raise AirflowException(night.account())
        if night.failed:
            raise AirflowFailException(night.account())
        print(night.account())

    models: Any = discover()
    score.expand(model=models) >> deliver(models)


@dag(
    schedule=None,
    default_args=TASK_DEFAULTS,
    tags=["etalon"],
    params={
        "model": Param(type="string", minLength=1, title="Model", description="Its folder under models/."),
        "etalon": Param(
            None,
            type=["string", "null"],
            title="Etalon",
            description="Its file's name. Leave it empty if the model has only one.",
        ),
        "predictions": Param(
            None,
            type=["string", "null"],
            title="Predictions",
            description="The file's name. Empty: call the model now if it is set up for that, or else the newest.",
        ),
        "multi_topic": Param(
            None,
            enum=[None, True, False],  # with a type, the form would show a switch that cannot be left unset
            values_display={"null": "As in the model's settings", "true": "On", "false": "Off"},
            title="Multitopic",
            description="On: a verbatim may have several categories.",
        ),
        "threshold": Param(
            None,
            type=["string", "number", "null"],
            title="Threshold",
            description="Keep the categories that score at least this, or none. Empty: as in the settings.",
        ),
        "categories_count": Param(
            None,
            type=["string", "integer", "null"],
            title="Categories Count",
            description="Keep at most this many for each verbatim, or none. Empty: as in the settings.",
        ),
    },
)
def etalon_verify() -> None:
    """Scores a model or one of its files now. The record is archived, but stays out of trends and baselines."""

    @task
    def verify() -> str:
        from etalon_reports import nightly

        form = get_current_context()["params"]
        asked = {name: form[name] for name in VERIFY_FIELDS if form[name] not in (None, "")}
        with open_store(VERIFY_FIELDS) as store:
            return nightly.verify(store, form["model"], form["etalon"], form["predictions"], asked)

    verify()


@dag(
    schedule=None,
    # A retry could record the decision twice.
    default_args={**TASK_DEFAULTS, "retries": 0},
    tags=["etalon"],
    params={
        "decision": Param(
            "accept",
            enum=["accept", "void"],
            title="Decision",
            description="Accept a series' newest record as its baseline, or void a record that was a mistake.",
        ),
        "model": Param(None, type=["string", "null"], title="Model", description="To accept: its folder."),
        "etalon": Param(
            None, type=["string", "null"], title="Etalon", description="To accept, if the model has several."
        ),
        "record": Param(
            None,
            type=["string", "null"],
            title="Record",
            description="Its folder. Needed to void. To accept, it makes sure that you have read the newest.",
        ),
        "reason": Param(
            type="string",
            minLength=1,
            title="Reason",
            description="It stays in the archive for ever, with your user name, so quote no customer.",
        ),
    },
)
def etalon_decide() -> None:
    """Accepts a fall, or voids a record, in the name of the user who is logged in."""

    @task
    def decide() -> None:
        from etalon_reports import nightly

        context = get_current_context()
        form, user = context["params"], context["dag_run"].triggering_user_name
        if not user:
            raise AirflowFailException("A decision needs a name. Log in, and press Trigger.")
        needed = "model" if form["decision"] == "accept" else "record"
        if not form[needed]:
            raise AirflowFailException("Fill in Model to accept, or Record to void.")
        signed = {"by": user, "reason": form["reason"]}
        with open_store() as store:
            if form["decision"] == "accept":
                print(nightly.accept(store, form["model"], form["etalon"], form["record"], **signed))
            else:
                print(nightly.void(store, form["record"], **signed))

    decide()


@contextmanager
def open_store(form_titles: dict[str, str] | None = None) -> Iterator[Store]:
    """The store in ETALON_REPORTS_STORE. Errors that a person must put right are not retried.

    An error names a setting by its title in `form_titles`, if it has one there.
    """
    from etalon_reports.connections import s3_options
    from etalon_reports.errors import EtalonError, InputError
    from etalon_reports.nightly import Store
    from etalon_reports.spelling import SettingValue, in_toml

    def spelling(name: str, value: SettingValue) -> str:
        if form_titles and name in form_titles:
            return f"the form's {form_titles[name]}"
        return f"{in_toml(name, value)} in settings.toml"

    try:
        location = os.environ.get("ETALON_REPORTS_STORE")
        if not location:
            raise InputError("Set ETALON_REPORTS_STORE, on every worker, to the store's folder or URL.")
        # s3://connection@bucket/path is Airflow's own way to name a connection.
        if url := re.fullmatch(r"s3://(?:(?P<connection>[\w.-]+)@)?(?P<path>[^/:@]+(?:/.*)?)", location):
            aws = connection(url["connection"], "aws_default")
            yield Store(f"s3://{url['path']}", s3_options(aws) if aws else {})
        else:
            yield Store(location)
    except EtalonError as error:
        raise AirflowFailException(error.spelt(spelling)) from None


def connection(named: str | None, default: str) -> Connection | None:
    """The connection `named`, which must exist. With no name, the `default` one or None."""
    try:
        return Connection.get(named or default)
    except AirflowNotFoundException:
        if named:
            raise
        return None


def mail_server() -> MailServer | None:
    """The mail connection's server, if there is such a connection."""
    from etalon_reports import connections

    smtp = connection(os.environ.get("ETALON_REPORTS_SMTP_CONNECTION"), "smtp_default")
    return connections.mail_server(smtp) if smtp else None


etalon_nightly()
etalon_verify()
etalon_decide()
