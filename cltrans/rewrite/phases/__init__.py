"""Removing a kernel's barriers: one work-item does a whole group, phase by phase.

    tile[x] = in[x];                         for (x = 0; x < size; x++)
    barrier(CLK_LOCAL_MEM_FENCE);     ->         tile[x] = in[x];
    out[x] = tile[size - 1 - x];             for (x = 0; x < size; x++)
                                                 out[x] = tile[size - 1 - x];

`prepare` brings every barrier into the kernel's own body, `structure` finds the phases, `storage`
gives each work-item its own copy of what outlives a phase, and `loops` writes the result.
"""

from cltrans.rewrite.phases.kernel import without_barriers

__all__ = ["without_barriers"]
