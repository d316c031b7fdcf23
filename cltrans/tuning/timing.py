"""Timing versions in turns, so that a drift in the machine's speed hits all alike."""

import time
from collections.abc import Callable, Sequence
from itertools import count

from cltrans.reports.progress import Progress, no_progress
from cltrans.reports.timing import Timing, median_interval

_FEWEST_ROUNDS, _MOST_ROUNDS = 8, 1024
_TIGHT = 1.04  # the interval's upper end over its lower

Timer = Callable[[], float]  # runs once, and gives the seconds


def one_round(timers: Sequence[Timer], number: int) -> list[float]:
    """Run each timer once. The order changes with `number`, since a run warms the next's caches."""
    order = [(at + number // 2) % len(timers) for at in range(len(timers))]
    seconds = {at: timers[at]() for at in (order[::-1] if number % 2 else order)}
    return [seconds[at] for at in range(len(timers))]


def time_in_turns(
    original: Timer, others: Sequence[Timer], budget: float, progress: Progress = no_progress
) -> list[Timing]:
    """Run rounds until each speed-up's confidence interval is tight, or for `budget` seconds."""
    timers, rounds, start = [original, *others], [], time.monotonic()
    one_round(timers, 0)  # to warm up
    for number in count(1):
        rounds.append(one_round(timers, number))
        spent = (time.monotonic() - start) / budget if budget else 1.0
        progress(min(spent, 1), "timing")
        # Looking after every round would stop on a lucky run, so the looks are a doubling apart.
        is_due = number > _FEWEST_ROUNDS and number.bit_count() == 1
        if is_due or (number >= _FEWEST_ROUNDS and spent >= 1):
            first, *rest = zip(*rounds, strict=True)
            timings = [Timing(first, each) for each in rest]
            bounds = (median_interval(each.ratios) for each in timings)
            if spent >= 1 or number >= _MOST_ROUNDS or all(b <= a * _TIGHT for a, b in bounds):
                break
    return timings
