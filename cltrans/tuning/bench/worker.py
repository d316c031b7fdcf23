"""The worker process: it answers calls on its `Bench` until its input closes.

It is a module of its own and never imports the caller's script. Messages are pickled; they pass
only between a process and its own child.
"""

import os
import pickle
import sys
import threading
import warnings
from queue import SimpleQueue
from typing import IO, Any

import pyopencl as cl

from cltrans.errors import Error, UsageError
from cltrans.tuning.bench.bench import Bench


def _listen(stream: IO[bytes], calls: SimpleQueue[Any]) -> None:
    try:
        while True:
            calls.put(pickle.load(stream))
    finally:
        os._exit(0)  # also while a kernel hangs, so that no worker outlives its parent


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # kernels may print
    warnings.simplefilter("ignore")
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, calls), daemon=True).start()
    bench = None
    while True:
        method, args = calls.get()
        answer: tuple[str, object] = "done", None
        try:
            if method == "open":
                (platform, position), *rest = args
                device = cl.get_platforms()[platform].get_devices()[position]
                bench = Bench(cl.Context([device]), device, *rest)
            else:
                answer = "done", getattr(bench, method)(*args)
        except cl.Error as error:
            has_record = not isinstance(error.what, str)
            details = (
                (error.routine, error.code, str(error)) if has_record else ("", -1, str(error))
            )
            answer = "driver", (type(error).__name__, *details)
        except Error as error:
            answer = "error", error
        except (ValueError, TypeError, MemoryError) as error:
            answer = "error", UsageError(f"the launch cannot be made: {error!r}")
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
