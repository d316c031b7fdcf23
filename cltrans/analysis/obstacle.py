"""Why a pass cannot rewrite a kernel."""

from cltrans.syntax.tree import Node
from cltrans.syntax.visit import walk


class Obstacle(Exception):  # noqa: N818
    """The message says what is in the way and what to change.

    From a hook or a step of `kernel_by_kernel` it becomes a remark. One that leaves a pass
    becomes the user's `SourceError`.
    """

    def __init__(self, message: str, at: Node | None = None) -> None:
        super().__init__(message)
        # A node that a pass made has no place, but a part of it may.
        self.at = at and next((node for node in walk(at) if node.origin), at)


class NothingToDo(Obstacle):
    """The kernel has none of what the pass works on. Commands say so only when asked."""
