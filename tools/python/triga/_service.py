"""The one thread that owns the process's runtime.

Callers hand it their work and wait, so they take turns, and the main thread stays free to notice Ctrl-C.
"""

import atexit
import contextlib
import os
import queue
import threading
from collections.abc import Callable
from typing import Generic, TypeVar, cast

from triga import _native
from triga._errors import Error
from triga._options import Settings

T = TypeVar("T")

# Calls in a loop find the workers still there.
IDLE_SECONDS = 0.5
# A signal that another thread receives does not wake the main one.
SIGNAL_SECONDS = 0.1


class _Job(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self.work: Callable[[], T] | None = work
        self.result: T | None = None
        self.failure: BaseException | None = None
        self.is_done = False
        # Unlike an Event, a bare lock cannot be left half changed by a KeyboardInterrupt.
        self.finished = threading.Lock()
        self.finished.acquire()

    def wait(self) -> None:
        while not self.is_done:
            self.finished.acquire(timeout=SIGNAL_SECONDS)

    def finish(self) -> None:
        self.work = None
        self.is_done = True
        self.finished.release()

    def outcome(self) -> T:
        try:
            if self.failure is not None:
                raise self.failure
            return cast("T", self.result)
        finally:
            self.result = self.failure = None


class _Service:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[_Job[object]] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        # Guards `_thread`, `_running` and the stop request.
        self._state = threading.RLock()
        self._running: object = None
        # Held by whoever uses what follows.
        self._turn = threading.RLock()
        self._workers: _native.Workers | None = None
        self._settings: Settings = {}
        self._factors: set[_native.Factors] = set()
        self._is_closed = False
        self._refusal = ""
        self._fork = threading.local()

    def run(self, settings: Settings, work: Callable[[_native.Workers], T]) -> T:
        """Calls `work` with workers that have these settings."""
        return self._call(lambda: work(self._start(settings)))

    def run_with(
        self, factors: _native.Factors, settings: Settings, work: Callable[[_native.Workers], T]
    ) -> T:
        """As `run`, for work after which `factors` may hold on to the workers."""

        def hold(workers: _native.Workers) -> T:
            self._factors.add(factors)
            return work(workers)

        return self.run(settings, hold)

    def forget(self, factors: _native.Factors) -> None:
        """Returns at once, so a finaliser may call it."""

        def discard() -> None:
            if factors in self._factors and self._workers is not None:
                self._workers.wake()
                factors.discard()
                self._factors.remove(factors)

        self._jobs.put(_Job(discard))

    def _call(self, work: Callable[[], T]) -> T:
        if self._refusal:
            raise Error(self._refusal)
        job = _Job(work)
        if self._is_closed:
            return self._call_at_exit(job)
        try:
            with self._state:
                if self._thread is None:
                    thread = threading.Thread(target=self._serve, name="triga", daemon=True)
                    thread.start()
                    self._thread = thread
            self._jobs.put(cast("_Job[object]", job))
            job.wait()
        except BaseException:
            with self._state:
                job.work = None
                has_begun = self._running is job
                if has_begun:
                    _native.request_stop()
            # A second Ctrl-C ends this wait. The job then keeps its arrays until it has stopped.
            if has_begun:
                job.wait()
            raise
        if self._is_closed and threading.current_thread() is not threading.main_thread():
            raise SystemExit
        return job.outcome()

    def _call_at_exit(self, job: _Job[T]) -> T:
        """A daemon thread ends quietly, and another exit handler is still served."""
        if threading.current_thread() is not threading.main_thread():
            raise SystemExit
        with self._turn:
            self._execute(job)
            self._stop()
        return job.outcome()

    def _serve(self) -> None:
        is_resting = True
        while True:
            try:
                job = self._jobs.get(timeout=None if is_resting else IDLE_SECONDS)
            except queue.Empty:
                job = _Job(self._rest)
            is_resting = job.work == self._rest
            with self._turn:
                if self._is_closed:
                    job.work = None
                self._execute(job)
            del job

    def _execute(self, job: _Job[T]) -> None:
        with self._state:
            self._running = job
            work = job.work
        try:
            if work is not None:
                job.result = work()
        except BaseException as failure:
            job.failure = failure
        with self._state:
            self._running = None
            _native.withdraw_stop_request()
        try:
            # After a failed task, a runtime can only be destroyed.
            if job.failure is not None and self._workers is not None and self._workers.has_failed():
                self._stop()
        except MemoryError:
            self._refusal = "Triga ran out of memory while it recovered from an error"
        job.finish()

    def _start(self, settings: Settings) -> _native.Workers:
        if self._workers is not None and (settings != self._settings or self._workers.has_failed()):
            self._stop()
        if self._workers is None:
            self._workers, self._settings = _native.Workers(settings), settings
        return self._workers

    def _rest(self) -> None:
        if self._workers is not None and any(factors.is_resident() for factors in self._factors):
            self._workers.pause()
        else:
            self._stop()

    def _stop(self) -> None:
        if self._workers is None:
            return
        self._workers.wake()
        for factors in self._factors:
            factors.release()
        self._factors.clear()
        self._workers.stop()
        self._workers = None

    def close(self) -> None:
        if self._refusal:
            return
        with self._state:
            self._is_closed = True
            if self._running is not None:
                _native.request_stop()
        with self._turn:
            self._stop()

    def before_fork(self) -> None:
        """Threads do not survive a fork, so the runtime ends first, unless another thread is using it."""
        self._fork.has_turn = not self._refusal and self._turn.acquire(timeout=2)
        if self._fork.has_turn:
            self._stop()

    def after_fork_in_parent(self) -> None:
        with contextlib.suppress(RuntimeError):
            self._turn.release()

    def after_fork_in_child(self) -> None:
        if self._workers is not None or not getattr(self._fork, "has_turn", False):
            # Destroying them would wait for threads that are not there.
            _native.keep_for_ever((self._workers, self._factors))
            self._refusal = (
                "this process was forked during another thread's call to Triga, and cannot use it; "
                "fork between calls, or start processes with 'spawn'"
            )
        self._jobs = queue.SimpleQueue()
        self._thread = self._running = None
        self._state, self._turn = threading.RLock(), threading.RLock()


service = _Service()
atexit.register(service.close)
os.register_at_fork(
    before=service.before_fork,
    after_in_parent=service.after_fork_in_parent,
    after_in_child=service.after_fork_in_child,
)
