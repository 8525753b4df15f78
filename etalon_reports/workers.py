"""Worker processes that end with their parent."""

import gc
import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor
from typing import Literal


def pool(workers: int, method: Literal["fork", "spawn"] = "spawn") -> ProcessPoolExecutor:
    """A fork is quicker, but copies the locks of s3fs's and Arrow's threads. It is safe only before those start."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context(method), _start, (gc.get_threshold(),))


def _start(gc_threshold: tuple[int, int, int]) -> None:
    gc.set_threshold(*gc_threshold)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
