"""Sizes, values and types in the corners of the language, each confirmed by clang."""

import re

import clang_oracle
import pytest

import cltrans
from cltrans.syntax import types as t
from cltrans.syntax.builtins import CONSTANTS, TYPE_NAMES
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.printer.declarators import type_name

DECLARATIONS = """
    typedef int __attribute__((aligned(16))) spaced;
    typedef spaced renamed;
    typedef const renamed pair[1];
    typedef int __attribute__((ext_vector_type(5))) five;
    struct holds_renamed { char c; renamed r; };
    struct tagged_inside { struct inner { long l; }; enum { inside }; int; char c; };
    struct anonymous { union { long l; char d[9]; }; char c; };
    struct three { char c; float3 v; short s; };
    enum mixed { minus = -1, past_int = 0x80000000 };
    enum low { below_int = -2147483649L };
    enum high { top = 0xFFFFFFFF, small = 1 };
    __constant char text[] = "abc", braced[] = {"abc"}, rows[][4] = {"abc", "def"};
    __constant int sparse[] = {[4] = 1, 2}, flat[][2] = {1, 2, 3};
"""
LOCALS = "int __attribute__((vector_size(16))) retyped; int narrow __attribute__((mode(QI)));"
KNOWN = r"""
    sizeof(struct tagged_inside); sizeof(struct anonymous); sizeof(struct three); sizeof(enum high)
    __alignof__(struct three); sizeof(text); sizeof(braced); sizeof(rows); sizeof(sparse)
    sizeof(flat); sizeof("é\u00e9\U0001F600" "\x41\101\n"); sizeof(0, text); vec_step(char3)
    vec_step(int); top > -1; small > -1; (enum high)0 > -1; '\377'; 'ab'; '\0'; '\''; 'abcd'
    2147483648 > -1; 0x80000000 > -1; 4294967295u + 1; 0x100000000 > -1; 0x8000000000000000 > -1
    9223372036854775808 > -1; sizeof(9223372036854775808); sizeof(1ll); 010; 0b11; -7 / 2; -7 % 2
    1 << 33; 1L << 65; -8 >> 1; (char)1 << 9; (uchar)200 + (uchar)100; (bool)256; (char)200
    -1 < 1u; -1L < 1u; 1 ? -1 : 1u; 0 && 1 / 0; ~(ushort)0; true + true; sizeof(true); sizeof('a')
    sizeof(1 < 2); sizeof(1.0); sizeof(1.0f + 1L); sizeof(M_PI); sizeof(DBL_MAX); sizeof(HUGE_VAL)
    -1.0f > -1.0f ? 1 : 2; 0.5f < 1; 16777217 == 16777216.0f; 0.25 >= 0.5f; !0.5f; !0.0; 0.5f && 2
    0.0f || 0; (bool)0.5f; (int)(1 < 2 ? 2.5f : 7); 1.5f * 2 != 3
    (float)0x20000020000001L > 0x1p53f; (long)(float)0x20000020000001L
"""
# cltrans need not know these, but must not be wrong about them.
OPTIONAL = """
    sizeof(struct holds_renamed); __alignof__(renamed); __alignof__(pair); sizeof(five)
    sizeof(enum mixed); sizeof(enum low); past_int > -1; sizeof(past_int); sizeof(retyped)
    sizeof(narrow); (int)2.5; sizeof(void); 0.1f == 0.1; 1e-40f > 0; 1e39 > 1; 0.0f / 0 != 1
    0x1.0000010000000001p0f > 1; 1.00000005960464477539062500001f > 1
"""
CONDITIONS = r"""
    true; defined(true); UINT_MAX > -1; ULONG_MAX > -1; INT_MIN < 0; CHAR_MIN < 0; FLT_DIG == 6
    1 << 40 > 1; 0xFFFFFFFF > -1; (1 ? -1 : 1u) > 0; '\377' < 0; -1 >> 70; 1 << 64
    (0 ? 1 / 0u : -1) > 0; defined(CLK_IMAGE_MEM_FENCE); defined(CLK_LOCAL_MEM_FENCE)
    defined(M_PI); defined(NULL); defined(memory_order_relaxed); defined(CL_VERSION_2_0)
    __OPENCL_C_VERSION__ == 120; defined(__FAST_RELAXED_MATH__); defined(kernel_exec)
"""


@pytest.fixture(autouse=True)
def _clang(tool):
    tool("clang-15")


def listed(table):
    return [each.strip() for each in re.split(r"[;\n]", table) if each.strip()]


def refuted(claims, before="", options=(), after=""):
    """The claims that clang finds false."""
    text = before + "".join(f'\n_Static_assert({c}, "claim {n}");' for n, c in enumerate(claims))
    try:
        clang_oracle.clang(text + after, "-fsyntax-only", "-ferror-limit=0", *options)
    except clang_oracle.Rejected as rejection:
        return (
            sorted({claims[int(n)] for n in re.findall(r"claim (\d+)", rejection.log)})
            or rejection.log
        )
    return []


@pytest.mark.parametrize("options", [(), ("-cl-single-precision-constant",)], ids=str)
def test_constant_expressions(options):
    texts = listed(KNOWN + OPTIONAL)
    start = DECLARATIONS + "void f(void) { " + LOCALS
    uses = "".join(f"{text};\n" for text in texts)
    body = clang_oracle.module_of(f"{start} {uses} }}", options).items[-1].body
    values = dict(zip(texts, [integer_value(s.expr) for s in body.statements[2:]], strict=True))
    assert [text for text in listed(KNOWN) if values[text] is None] == []
    claims = [f"({text}) == {value}LL" for text, value in values.items() if value is not None]
    # Only so does clang take floats in a static assertion.
    claims = [f"__builtin_constant_p(1) ? {each} : 0" for each in claims]
    assert refuted(claims, start, options, "}") == []


@pytest.mark.parametrize("test", ["0.1f == 0.1", "1e-40f > 0", "0.1f * 10 - 1 > 0"])
def test_a_comparison_that_compilers_may_differ_in_is_not_known(test):
    """They may have no doubles, flush tiny numbers, or fuse a product with a sum."""
    body = clang_oracle.module_of(f"void f(void) {{ {test}; }}", ()).items[-1].body
    assert integer_value(body.statements[0].expr) is None


@pytest.mark.parametrize("options", [(), ("-cl-std=CL2.0", "-cl-fast-relaxed-math")], ids=str)
def test_conditions(options):
    tests = enumerate(listed(CONDITIONS))
    source = "".join(f"#if {test}\ntypedef int holds_{n};\n#endif\n" for n, test in tests)
    ours = cltrans.transform(source, options=options).expanded_source
    theirs = clang_oracle.clang(source, "-E", "-P", *options)
    assert re.findall(r"holds_\d+", ours) == re.findall(r"holds_\d+", theirs)


def test_a_condition_on_a_value_of_the_driver_is_refused():
    with pytest.raises(cltrans.SourceError, match="differs between drivers"):
        cltrans.transform("#if FP_ILOGB0 == INT_MIN\n#endif")


def test_widening_keeps_the_standards_constants_single_where_literals_are():
    source = "kernel void k(global float *a) { a[get_global_id(0)] *= M_PI; }"
    plain, single = (
        cltrans.transform(source, "widen:width=4", options=options).source
        for options in ("", "-cl-single-precision-constant")
    )
    assert "double4" in plain
    assert "k_x4" in single
    assert "double" not in single


def test_line_may_name_the_file():
    source = '#line 7 "other.cl"\n__constant char name[] = __FILE__;'
    assert '"other.cl"' in cltrans.transform(source).expanded_source


def test_the_standards_constants_and_types():
    claims = []
    for name, constant in CONSTANTS.items():
        if name != "memory_scope_all_devices":  # new in OpenCL C 3.0
            claims.append(
                f"__builtin_types_compatible_p(__typeof__({name}), {type_name(constant.type)})"
            )
        if constant.value is not None and t.is_integer(constant.type):
            claims.append(f"{name} == {constant.value}LL")
    for name, type_ in TYPE_NAMES.items():
        if type_.size:
            claims.append(
                f"sizeof({name}) == {type_.size} && __alignof__({name}) == {type_.alignment}"
            )
            claims.append(f"__builtin_types_compatible_p({name}, {type_.name})")
    assert refuted(claims, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable", ["-cl-std=CL2.0"]) == []
