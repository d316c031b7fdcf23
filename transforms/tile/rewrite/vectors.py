"""Hints for a CPU's loops along a row."""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import tree, types

from .outline import Outline, Phase
from .storage import Storage

FEWEST_LANES = 8
_MOST_NODES = 120
_MOST_VECTORS = 4  # of one trip


def is_vectorizable(work: list[tree.Stmt]) -> bool:
    nodes = [node for each in work for node in tk.walk(each)]
    return len(nodes) <= _MOST_NODES and not any(
        isinstance(node, tree.Loop | tree.Switch)
        or tk.cost.is_library_call(node)
        or tk.effects.may_trap(node)
        or (isinstance(node, tree.Call) and node.callee)
        or isinstance(getattr(node, "type", None), types.Vector | types.Record)
        for node in nodes
    )


def suits_whole_rows(phase: Phase, storage: Storage) -> bool:
    return storage.is_harmless(phase) and is_vectorizable(storage.work(phase))


def loops_use_vectors(outline: Outline, storage: Storage) -> bool:
    """Whether all that the innermost loops hold runs on vectors."""
    phases = list(outline.innermost_phases())
    return bool(phases) and all(suits_whole_rows(each, storage) for each in phases)


def whole_row(loop: list[tree.Stmt], columns: int, element_bytes: int) -> list[tree.Stmt]:
    """In one trip if it can, since the row's results then stay in registers."""
    lanes = min(columns, 64 if element_bytes == 1 else 32)
    return _hinted(loop, lanes, min(columns // lanes, _MOST_VECTORS))


def ragged_row(loop: list[tree.Stmt], target: tk.Target, element_bytes: int = 4) -> list[tree.Stmt]:
    """With one register to a trip, which leaves few elements over."""
    return _hinted(loop, max(min(target.native_vector_bits // 8 // element_bytes, 32), 2), 1)


def _hinted(loop: list[tree.Stmt], lanes: int, vectors: int) -> list[tree.Stmt]:
    hint = tk.vector_hint(lanes, f"interleave_count({vectors})")
    return [replace(loop[0], hints=(hint,))]  # type: ignore[call-arg]
