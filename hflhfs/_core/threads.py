"""One thread pool for the whole package, safe to use from several threads and after a fork."""

import os
import platform
import re
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_state = threading.local()
_pool: ThreadPoolExecutor


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="hflhfs")


def _after_fork() -> None:
    """A child inherits pools but not their threads. torch would wait for ever, unless it keeps to one."""
    _start_pool()
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)


_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def describe_cpu() -> str:
    """The processor and the number of cores that this process may use."""
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    return f"{model[1] if model else platform.processor() or platform.machine()}, {CORES} cores"


def parallel_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `function` to each item on all cores, keeping the order. A nested call runs serially.

    Items are drawn one at a time, so a generator is never held whole.
    """
    workers = min(CORES, len(items)) if isinstance(items, Sequence) else CORES
    if workers <= 1 or getattr(_state, "busy", False):  # a lone item leaves the cores to its own calls
        return [function(item) for item in items]
    numbered, turn = enumerate(items), threading.Lock()
    results: dict[int, Result] = {}
    stopped = False

    def work() -> None:
        nonlocal stopped
        _state.busy = True
        try:
            while not stopped:
                with turn:
                    entry = next(numbered, None)
                if entry is None:
                    return
                results[entry[0]] = function(entry[1])
        finally:
            stopped, _state.busy = True, False

    helpers = [_pool.submit(work) for _ in range(workers - 1)]
    try:
        work()  # the caller works too, so a pool that is taken by another call delays nobody
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[index] for index in range(len(results))]


def in_bands(function: Callable[..., Any], length: int, *arguments: Any, least: int = 1) -> None:
    """Call `function(start, stop, *arguments)` on bands of `range(length)`, at least `least` long."""
    count = 1 if getattr(_state, "busy", False) else min(CORES, length // least)
    if count <= 1:
        function(0, length, *arguments)
    else:
        bands = list(pairwise(length * band // count for band in range(count + 1)))
        parallel_map(lambda band: function(*band, *arguments), bands)
