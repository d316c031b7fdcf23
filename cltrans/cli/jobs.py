"""Transforming several files, or one for several devices, on all cores."""

import multiprocessing
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import NamedTuple

from cltrans.cli.request import Job
from cltrans.errors import UsageError
from cltrans.hosts.builds import Audience, Build
from cltrans.pipeline import Result, for_another_process


class Done(NamedTuple):
    job: Job
    result: Result  # with no trees
    build: Build | None


def run_jobs(jobs: Sequence[Job], for_header: bool) -> list[Done]:
    work = partial(_work, for_header)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    if min(len(jobs), cores) < 2:
        return [Done(job, *work(job)) for job in jobs]
    with ProcessPoolExecutor(min(len(jobs), cores), multiprocessing.get_context("fork")) as pool:
        try:
            return [Done(job, *made) for job, made in zip(jobs, pool.map(work, jobs), strict=True)]
        except BrokenProcessPool:
            raise UsageError("a process was killed, perhaps for lack of memory") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _work(for_header: bool, job: Job) -> tuple[Result, Build | None]:
    result, audience = job.result(), Audience.of(job.target, job.tuned_device)
    build = Build.of(result, audience) if for_header else None
    return for_another_process(result), build
