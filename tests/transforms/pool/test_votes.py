"""Branches after a barrier that a vote on an overflow makes skippable."""

import numpy as np
import pyopencl as cl
import pytest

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
        assert "PoCL" not in program.result.remarks[0].message
        with pytest.raises(cltrans.LaunchError):
            _run(queue, program, np.where(_IDS == 37, 1000, _LENGTHS))
        out = _run(queue, program, _LENGTHS)
        assert list(out[:64]) == list(_EXPECTED)
        assert list(out[64:]) == [i if i % 7 and shape != "kernel" else -1 for i in _IDS]


@pytest.mark.parametrize(("target", "warns"), [("cpu", True), ("nvidia", False)])
def test_a_helper_that_part_of_a_group_may_call_gets_no_closing_barrier(target, warns):
    source = _source(f"void work{_HEAD} {{ for (int r = 0; r < out[0]; r++) {{ {_WAIT} }} }}")
    result = cltrans.transform(source, ["pool:stack_bytes=64,placement=global"], target=target)
    assert ("PoCL" in result.remarks[0].message) == warns
    assert "Without it, PoCL" not in result.source


@pytest.mark.parametrize("head", ["if (get_num_groups(0) > 1)", "if (len < 0) out[0] = 0; else"])
def test_a_barrier_in_a_branch_is_refused_for_a_cpu(head):
    source = _source(f"void work{_HEAD} {{ {_WAIT} {head} barrier(CLK_LOCAL_MEM_FENCE); }}")
    assert cltrans.transform(source, ["pool:stack_bytes=64"], target="nvidia").remarks[0].applied
    unchecked = cltrans.transform(source, ["pool:stack_bytes=64,check_bounds=false"], target="cpu")
    assert unchecked.remarks[0].applied
    with pytest.raises(cltrans.SourceError, match=r"barrier in a branch.*min\(\)"):
        cltrans.transform(source, ["pool:stack_bytes=64"], target="cpu")
