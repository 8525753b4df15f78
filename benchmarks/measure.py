"""Time whole processes, in turn, and take medians."""

import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


class Failed(Exception):
    """A command failed, or its figures were wrong, so its time means nothing."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    # These two are 0 where they were not measured.
    megabytes: float = 0  # the peak of the largest process
    cpu_seconds: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(*command: object) -> Cost:
    stopwatch = [sys.executable, "-IS", str(Path(__file__).with_name("stopwatch.py"))]
    done = subprocess.run([*stopwatch, *map(str, command)], capture_output=True, text=True, check=True)
    status, seconds, cpu_seconds, peak = done.stdout.split()
    if status != "0":
        raise Failed(f"{' '.join(map(str, command))} ended with status {status}:\n{done.stderr[-2000:]}")
    return Cost(float(seconds), int(peak) / 1e6, float(cpu_seconds))


def race(runners: Mapping[str, Callable[[], Cost]], repeats: int) -> dict[str, Cost]:
    """Each runner's median. They take turns, so that a busy spell on the machine slows all alike."""
    rounds = [{name: run() for name, run in runners.items()} for _ in range(repeats)]
    return {name: median([costs[name] for costs in rounds]) for name in runners}


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.megabytes for cost in costs),
        statistics.median(cost.cpu_seconds for cost in costs),
    )
