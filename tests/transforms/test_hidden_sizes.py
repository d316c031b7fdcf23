"""What attributes, constants and pragmas hide from the tree must not mislead a pass."""

import numpy as np
import pytest
from harness import Pair

import cltrans

SIXTY_FOUR_KIB = [
    ("typedef struct __attribute__((aligned(16))) { int v[16384]; } S;", "S s; int *t = s.v;"),
    ("#pragma pack(1)\ntypedef struct { int v[16384]; } S;", "S s; int *t = s.v;"),
    ("typedef struct __attribute__((packed)) { int v[4096]; } S;", "int t[sizeof(S)];"),
    ("", "const int N = 16384; int t[N];"),
    ("", "int t[9] = {(int[16384]){1, x}[x]};"),
]


@pytest.mark.parametrize("spec", ["group:size=1024", "unroll", "widen:width=16"])
@pytest.mark.parametrize(("types", "array"), SIXTY_FOUR_KIB)
def test_no_pass_multiplies_a_large_object_on_a_cpus_stack(types, array, spec):
    source = f"""{types}
        int f(int x) {{ {array} for (int j = 0; j < x; j++) t[j] = j * x; return t[x / 2]; }}
        __kernel void k(__global int *a) {{
            for (int r = 0; r < 16; r++) a[get_global_id(0)] += f(a[get_global_id(0)] + r);
        }}"""
    result = cltrans.transform(source, [spec], target="cpu")
    assert result.source == source


@pytest.mark.parametrize("spec", ["pool:min_bytes=0", "unroll", "widen:width=4"])
@pytest.mark.parametrize(
    ("alignment", "value", "reason"),
    [("64", "__alignof__(t)", "alignment of types"), ("sizeof(j)", "1", "names the variable 'j'")],
)
def test_an_alignment_that_a_rewrite_would_lose(spec, alignment, value, reason):
    source = f"""__kernel void k(__global int *a) {{
        for (int j = 0; j < 2; j++) {{
            int t[40] __attribute__((aligned({alignment}))) = {{0}};
            t[a[j]] = {value};
            a[get_global_id(0)] += t[j];
        }}
    }}"""
    result = cltrans.transform(source, [spec])
    assert result.source == source
    assert reason in result.remarks[0].message


@pytest.mark.parametrize("own", ["U", "V"])
def test_a_pragma_may_name_a_constant_of_a_helper_that_is_written_in(queue, own):
    source = f"""
        void add(__global const int *a, int g, int *sum) {{
            const int U = 4;
            #pragma unroll U
            for (int j = 0; j < 8; j++) *sum += a[g + j];
        }}
        __kernel void k(__global const int *a, __global int *out) {{
            int g = get_global_id(0), {own} = a[g];
            add(a, g, &{own});
            out[g] = {own};
        }}"""
    args = [np.arange(40, dtype=np.int32), np.zeros(32, np.int32)]
    Pair(queue, source, ["widen:width=4"]).check("k", (32,), args)
