"""Sharing a long replay between two processes. More would pass the promise of 200 MB."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path

from cli.catalog import Hook
from cli.replay.engine import Replay
from cli.replay.report import Report
from cli.replay.sources import project_folder

WORKERS = 2
BATCH_BYTES = 32 * 2**20


def _usable_cores() -> int | None:
    """A container or `taskset` may allow fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def _batches(paths: list[Path]) -> list[tuple[int, list[Path]]]:
    """Sizes and files. A folder stays whole, since a fork is known only beside the session it repeats."""
    batches: list[tuple[int, list[Path]]] = []
    for _, neighbours in groupby(paths, project_folder):
        size, files = batches.pop() if batches and batches[-1][0] < BATCH_BYTES else (0, [])
        added = list(neighbours)
        batches.append((size + sum(path.stat().st_size for path in added), files + added))
    return batches


def _replay_batch(hooks: list[Hook], since: float, paths: list[Path]) -> Report:
    return Replay(hooks, since, lambda size: None).run(paths)


def replay_all(hooks: list[Hook], since: float, paths: list[Path], advance: Callable[[int], None]) -> Report:
    batches = sorted(_batches(paths), reverse=True)
    sizes = [size for size, _ in batches]
    # With most of it in one batch there is little to gain, and the progress bar would stand still.
    if len(batches) <= WORKERS or sizes[0] > 2 * sum(sizes[1:]) or _usable_cores() == 1:
        return Replay(hooks, since, advance).run(paths)
    report = Report(hooks)
    pool = ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn"))
    try:
        parts = pool.map(partial(_replay_batch, hooks, since), (files for _, files in batches))
        for size, part in zip(sizes, parts, strict=True):
            report.absorb(part)
            advance(size)
    finally:
        pool.shutdown(cancel_futures=True)
    return report
