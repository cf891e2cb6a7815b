"""Times a peer in a forked process, which can be pinned, and stopped in the middle of compiled code."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from benchmarks.bench import BenchError

Answer = TypeVar("Answer")
# Runs on the clock, and returns the function that fetches its answer off the clock.
Work = Callable[[], Callable[[], Answer]]


@dataclass(frozen=True)
class Timed(Generic[Answer]):
    seconds: float
    answer: Answer


class OutOfTimeError(BenchError):
    """The peer was stopped at its cap."""


def time_peer(
    prepare: Callable[[], Work[Answer]], cores: list[int], cap_seconds: float = 600
) -> Timed[Answer]:
    """`prepare` builds the peer's model and warms it up, off the clock, and returns the work to time."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def child() -> None:
        os.sched_setaffinity(0, cores)
        os.dup2(2, 1)  # What a peer prints must not end up in the table.
        work = prepare()
        signal.setitimer(signal.ITIMER_REAL, cap_seconds)
        start = time.perf_counter()
        fetch = work()
        seconds = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        sender.send(Timed(seconds, fetch()))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sender.close()
    try:
        timed: Timed[Answer] = receiver.recv()
    except EOFError:
        process.join()
        if process.exitcode == -signal.SIGALRM:
            raise OutOfTimeError(f"a peer did not finish in {cap_seconds:.3g} s") from None
        raise BenchError(f"a peer ended with {process.exitcode}") from None
    process.join()
    return timed


def seconds_per_call(step: Callable[[], object], calls: int, cores: list[int]) -> float:
    """The mean time of a step, after one call to warm it up."""

    def repeat() -> Callable[[], None]:
        for _ in range(calls):
            step()
        return lambda: None

    def prepare() -> Work[None]:
        step()
        return repeat

    return time_peer(prepare, cores).seconds / calls
