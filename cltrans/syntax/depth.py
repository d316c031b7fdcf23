"""How cltrans copes with deeply nested code.

Parsers and walkers use plain recursion under `deep_recursion()`. Calls from Python to Python take
no C stack, so only the interpreter's limit has to move. A walker therefore recurses through calls
and list comprehensions, never through generators, `f(*args)`, `map` or `functools.cache`: those
pass through C, which Python 3.12 limits separately.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cltrans.errors import SourceError

_FRAMES = 200_000
_lock = threading.Lock()
_saved_limits: list[int] = []


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Raise the recursion limit until the last user, on any thread, has left."""
    with _lock:
        _saved_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_FRAMES, _saved_limits[-1]))
    try:
        yield
    except RecursionError:
        raise SourceError("the code nests too deeply; split its longest expression") from None
    finally:
        with _lock:
            sys.setrecursionlimit(_saved_limits.pop())
