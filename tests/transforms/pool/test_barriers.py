"""Branches beside barriers, which PoCL is apt to take alike for a whole group."""

import numpy as np
import pyopencl as cl
import pytest
from harness import launch

import cltrans

_WAIT = """
    int a[len];
    for (int k = 0; k < len; k++) a[k] = i + k;
    barrier(CLK_LOCAL_MEM_FENCE);"""
_BRANCHES = """
    int b[len];
    for (int k = 0; k < len; k++) b[k] = a[k];
    if (i % 3 == 0) return;
    if (i % 5 == 1) { out[i] = 7; return; }
    out[i] = b[len - 1];"""
_WORK = _WAIT + _BRANCHES
_HEAD = "(global int *out, int i, int len)"
_HELPERS = {
    "helper": f"void work{_HEAD} {{ {_WORK} }}",
    "block": f"void work{_HEAD} {{ {{ {_WORK} }} }}",
    "value": f"int get{_HEAD} {{ {_WORK.replace('return;', 'return out[i];')} return out[i]; }}"
    f"void work{_HEAD} {{ out[i] = get(out, i, len); }}",
    "twice": f"void once{_HEAD} {{ {_WORK} }}"
    f"void work{_HEAD} {{ once(out, i, len); if (i % 3) out[i]++; once(out, i, len); }}",
}
_IDS = np.arange(64, dtype=np.int32)
_LENGTHS = _IDS % 4 + 1
_EXPECTED = np.select([_IDS % 3 == 0, _IDS % 5 == 1], [-1, 7], _IDS + _LENGTHS - 1)


def _source(helpers):
    body = "work(out, i, len); if (i % 7 == 0) return; out[64 + i] = i;" if helpers else _WORK
    return f"""{helpers}
        kernel void k(global int *out, global const int *lengths) {{
            int i = get_global_id(0), len = lengths[i]; {body}
        }}"""


def _run(queue, program, lengths):
    out = np.full(128, -1, np.int32)
    buffers = [
        cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each)
        for each in (out, lengths)
    ]
    program.k(queue, (64,), (32,), *buffers)
    cl.enqueue_copy(queue, out, buffers[0])
    return out


@pytest.mark.parametrize("placement", ["global", "local"])
@pytest.mark.parametrize("shape", ["kernel", *_HELPERS])
def test_work_items_branch_apart_after_a_vote(queue, shape, placement):
    source, passes = (
        _source(_HELPERS.get(shape, "")),
        [f"pool:stack_bytes=64,placement={placement}"],
    )
    is_cpu = queue.device.type & cl.device_type.CPU
    for options in ["", "-cl-opt-disable"] if is_cpu and shape == "kernel" else [""]:
        program = cltrans.Program(queue.context, source, passes=passes).build(options)
        with pytest.raises(cltrans.LaunchError):
            _run(queue, program, np.where(_IDS == 37, 1000, _LENGTHS))
        out = _run(queue, program, _LENGTHS)
        assert list(out[:64]) == list(_EXPECTED)
        assert list(out[64:]) == [i if i % 7 and shape != "kernel" else -1 for i in _IDS]


_FILL = "for (int k = 0; k < len; k++) a[k] = (lx > 0 ? k / lx : 1) ^ (seen + k);"
_STEPS = {
    "WAIT": "barrier(CLK_LOCAL_MEM_FENCE);",
    "ARRAY": f"uint a[LENGTH]; {_FILL}",
    "SUM": "for (int k = 0; k < len; k++) seen = seen * 31 + a[k];",
    "DIVIDE": "seen += lx > 0 ? seen / lx : 1;",
    "MARK": "if (lx > 0) out[256 + i] ^= seen + 1;",
    "PICK": "switch (i & 3) { case 0: seen *= 3; break; case 1: seen++; default: out[512 + i]++; }",
}
_SHAPES = {
    "branch after a vote": "MARK ARRAY WAIT SUM",
    "branch after a barrier": "ARRAY WAIT if (len == 2) { MARK } else { DIVIDE } DIVIDE WAIT SUM",
    "branch after a loop": "ARRAY for (int r = 0; r < u; r++) { SUM ARRAY WAIT SUM } MARK WAIT SUM",
    "early return": "ARRAY WAIT if (u > 5) return; if (len == 2) { SUM } else seen++;"
    "WAIT PICK if (seen & 1) return; SUM",
    "barrier in a branch": "ARRAY if (u > 0) { WAIT PICK MARK } SUM",
    "barrier in both branches": "ARRAY if (u > 0) { WAIT PICK } else { DIVIDE WAIT MARK } WAIT SUM",
    "branch beside a barrier's": "ARRAY if (u > 0) { ARRAY WAIT SUM }"
    "if (get_group_id(0) != 1) { WAIT SUM } else { PICK MARK } WAIT SUM",
}


def _shaped(shape, in_helper, **steps):
    body = _SHAPES[shape]
    for word, text in (_STEPS | steps).items():
        body = body.replace(word, text)
    head = "(global uint *out, global const int *data, int u)"
    function = f"""void {"work" if in_helper else "k"}{head} {{
        int i = get_global_id(0), lx = get_local_id(0);
        uint seen = i;
        const int len = clamp(data[i], 2, 3);
        {body}
        if (i % 5) out[i] = seen;
    }}"""
    if in_helper:
        return function + f"kernel void k{head} {{ work(out, data, u); }}"
    return "kernel " + function


@pytest.mark.parametrize(
    ("length", "spec", "in_helper"),
    [
        ("3", "pool:min_bytes=0", False),
        ("data[i]", "pool:stack_bytes=64", False),
        ("data[i]", "pool:stack_bytes=64,placement=local", True),
    ],
)
@pytest.mark.parametrize("shape", _SHAPES)
def test_work_items_branch_apart_beside_barriers(queue, shape, length, spec, in_helper):
    """The items share nothing, so the reference needs no barriers and escapes the faults."""
    reference = cl.Program(queue.context, _shaped(shape, in_helper, WAIT="", LENGTH="3")).build()
    source = _shaped(shape, in_helper, LENGTH=length)
    pooled = cltrans.Program(queue.context, source, [spec]).build()
    assert pooled.result.remarks[0].applied
    data = (np.arange(240) * 7 // 3 % 2 + 2).astype(np.int32)
    expected, found = (
        launch(queue, program.k, (240,), [np.zeros(768, np.uint32), data, np.int32(2)], (6,))[0]
        for program in (reference, pooled)
    )
    assert list(found) == list(expected)
