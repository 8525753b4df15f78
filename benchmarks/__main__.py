"""Race the peers against our targets, or time every feature. Tables go to stdout, as Markdown."""

import argparse
import os
import platform
import sys
from collections.abc import Iterator

from benchmarks import targets, wide
from benchmarks.cases import CASES
from benchmarks.commands import COMMANDS
from benchmarks.measure import Failed
from benchmarks.places import ROOT


def target_table(rows: list[str], repeats: int) -> Iterator[list[str]]:
    yield ["work", "median time and peak memory", "ratios"]
    for name in rows:
        costs, ratios = targets.ROWS[name](repeats)
        entrants = "; ".join(f"{entrant}: {cost}" for entrant, cost in costs.items())
        yield [str(targets.ROWS[name].__doc__), entrants, "; ".join(map(str, ratios))]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parts = parser.add_subparsers(dest="part")
    against = parts.add_parser("targets", help="race the peers (the default)")
    every = parts.add_parser("wide", help="time every feature")
    for part, rows, repeats in ((against, [*targets.ROWS], 3), (every, [*CASES, *COMMANDS], 1)):
        part.add_argument(
            "--rows", nargs="+", choices=rows, default=rows, metavar="ROW", help=", ".join(rows)
        )
        part.add_argument("--repeats", type=int, default=repeats, help=f"default {repeats}")
    every.add_argument("--through", nargs="+", choices=wide.INTERFACES, default=wide.INTERFACES)
    every.add_argument(
        "--inputs", nargs="+", choices=wide.INPUTS, help="run each row on these kinds of input"
    )
    options = parser.parse_args(sys.argv[1:] or ["targets"])
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    return options


def main() -> None:
    options = parse()
    # The user's own mail server, chats, models and Airflow stay out of a benchmark.
    for name in list(os.environ):
        if name.startswith(("ETALON_REPORTS_", "AIRFLOW")):
            del os.environ[name]
    os.environ["no_proxy"] = "127.0.0.1"
    os.environ["PYTHONPATH"] = str(ROOT)  # a night imports the benchmark's model
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}; median of {options.repeats}\n")
    if options.part == "targets":
        table = target_table(options.rows, options.repeats)
    else:
        table = wide.table(options.rows, options.inputs, options.through, options.repeats)
    for number, cells in enumerate(table):
        print("|", " | ".join(cells), "|", flush=True)
        if number == 0:
            print("| --- " * len(cells) + "|")


if __name__ == "__main__":
    try:
        main()
    except Failed as failure:
        sys.exit(str(failure))
