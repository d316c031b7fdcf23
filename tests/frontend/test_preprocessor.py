"""Our preprocessor gives the tokens that clang's does."""

import clang_oracle
import pytest

import cltrans
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.preprocess import preprocess
from cltrans.frontend.preprocess.lexer import tokens_of
from cltrans.frontend.unit import load

CASES = {
    "self reference": "#define a a + b\n#define b a * 2\na; b;",
    "rescanning": "#define f(x) x * g\n#define g(x) f(x)\nf(2)(9); f (1) ; f",
    "name from a macro": "#define call twice\n#define twice(x) x x\ncall(call(1)) call",
    "pasting": "#define cat(a, b) a##b\n#define x 1\n#define xx 2\n"
    "cat(x, x) cat(, x) cat(x, ) cat(,) cat(<, <=) cat(1, e3f) cat(a b, c d)",
    "pasting thrice": "#define t(a, b, c) [a ## b ## c]\nt(1,2,3) t(,4,5) t(6,,7) t(,,8) t(,,)",
    "indirect pasting": "#define N 4\n#define c_(a, b) a##b\n#define c(a, b) c_(a, b)\n"
    "c(float, N) c_(float, N) c(c(a, N), N)",
    "stringising": "#define s(x) #x\n#define xs(x) s(x)\n#define v 1 +  2\n"
    's(  a  +b "q\\n" \'"\' ) xs(v) s() xs(s(x)) s(a/**/b)',
    "variadic": "#define p(f, ...) printf(f, ##__VA_ARGS__)\n#define all(...) {__VA_ARGS__} #__VA_ARGS__\n"
    "#define named(rest...) rest\np(1) p(1, (2, 3), 4) all() all(a, b) named(1, 2)",
    "numbers": "#define f 3\n#define e 4\n1.0f + f + 1e+e + 0x1p-2f + .5f",
    "minus": "#define neg -1\n#define id(x) x\n-neg; 1-id(-1); +id(+)id(+)",
    "redefinition": "#define n 1\nn\n#undef n\nn\n#define n 2\nn\n#define n 3\nn",
    "continuation": "#define long_na\\\nme(x) \\\n  x + \\ \n 1\nlong_name(2) // gone \\\n too\nkept",
    "arguments over lines": "#define f(a, b) a - b\nf(1,\n#if 1\n2\n#else\n3\n#endif\n)",
    "conditions": "#if (1 ? 2 : 1/0) == 2 && -1 > 0u && !(0 && 1/0) && 'a' == 97 && -7 / 2 == -3\nyes\n#endif\n"
    "#if 1 << 40 > 0 && nothing + 1 && defined __FILE__ && (2 || 0) == 1 && ~0 < 0\nyes\n#endif",
    "nesting": "#if 0\n#if 1/0\n#else\nno don't\n#endif\n#elif 0\nno\n#elif 1\n#ifdef x\nno\n"
    "#else\nyes\n#endif\n#elif 1/0\nno\n#else\nno\n#endif\n#",
    "standard macros": "#ifndef M_PI_F\nno\n#endif\n#if INT_MAX > 70000 && CHAR_BIT == 8 && "
    "__OPENCL_C_VERSION__ == CL_VERSION_1_2 && defined(cl_khr_fp64)\nyes\n#endif\n__LINE__",
    "feature tests": "#if defined(__has_builtin) && __has_builtin(__builtin_expect)\nyes\n#endif\n"
    '#if __has_builtin(__builtin_amdgcn_rcp) || __has_include("none.h")\nno\n#endif',
    "pragmas": '#define unroll _Pragma("unroll 4")\nunroll x;\n#pragma OPENCL FP_CONTRACT OFF\ny;',
    "macro stack": '#define X 1\n#pragma push_macro("X")\n#undef X\n#define X 2\nX\n#pragma pop_macro("X")\nX',
    "line": "#line 100\n__LINE__\n__LINE__",
    "elifdef": "#define Y\n#ifdef X\nno\n#elifdef Y\nyes\n#else\nno\n#endif\n"
    "#if 0\nno\n#elifndef Y\nno\n#elifndef X\nyes\n#endif",
    "trigraphs": '??=define at(a) a??(0??) ??!??! ??-1 ??\' 2\nat(x) // what??/\nno\n"??/n???=" ??<a??/\nb??>',
    "digraphs": "%:define cat(a, b) a %:%: b\n%:define s(x) %:x\n%:if 0\nno\n%:endif\n"
    "<% cat(a, b)<:0:> %> s(<:) cat(<, :)",
    "a comma before empty rest arguments": "#define all(...) [0, ##__VA_ARGS__]\n"
    "#define rest(a, ...) [a, ##__VA_ARGS__]\nall() rest(1) rest(1,) rest()",
    "deferred recursion": "#define none()\n#define again() step\n#define step(x) x again none()()(x + 1)\n"
    "#define scan(x) x\nscan(scan(step(0)))",
    "a directive before the parenthesis": "#define f(x) no\nf\n#if 1\n(1)\n#endif",
    "defined from a macro": "#define X Y\n#define HAS defined(X)\n#if HAS\nyes\n#else\nno\n#endif",
    "conditions have 128 bits": "#if 0xffffffffffffffff > -1 && 1 << 64 && ULONG_MAX < -1\nyes\n#else\nno\n#endif",
    "a standard macro that is undefined": "#undef INT_MAX\n#if INT_MAX\nno\n#else\nyes\n#endif",
    "the line in a long call": "#line 1\n#define here(x) __LINE__ x\nhere(\n__LINE__\nhere(\n)\n)",
    "counter": "#define twice(x) x x\n__COUNTER__ twice(__COUNTER__) __COUNTER__",
    "options": "A B C(2) D\n#ifdef GONE\nno\n#endif",
}  # fmt: skip
OPTIONS = ["-DA", "-D", "B=2+3", "-DC(x)=x*x", "-DD=", "-DGONE", "-UGONE"]


@pytest.mark.parametrize("name", CASES)
def test_against_clang(tool, name):
    tool("clang-15")
    ours = preprocess(
        load(CASES[name]), BuildOptions.read(OPTIONS).environment(clang_oracle.MACROS)
    ).tokens
    ours = [part.text for token in ours for part in tokens_of(token.text, "")]
    theirs = [
        token.text for token in tokens_of(clang_oracle.clang(CASES[name], "-E", "-P", *OPTIONS), "")
    ]
    assert ours == theirs[-len(ours) :]
    assert "no" not in theirs


def texts(source, options=None):
    return [
        t.text for t in preprocess(load(source), BuildOptions.read(options).environment({})).tokens
    ]


@pytest.mark.parametrize(
    "source",
    [
        "#warning see kernels/*.cl\nint x; /* */",
        "#define f(...) __VA_OPT__(,)\nf(1)",
        '_Pragma("once")',
        "#if 1 << 200\n#endif",
    ],
)
def test_what_compilers_read_differently_is_refused(source):
    with pytest.raises(cltrans.SourceError):
        texts(source)


@pytest.mark.parametrize("option", ["-include a.h", "-fpack-struct=1", "-Xclang -DN"])
def test_an_option_that_would_change_the_meaning_unseen_is_refused(option):
    with pytest.raises(cltrans.UsageError, match="not supported"):
        texts("", option)


def test_a_drivers_default_language_yields_to_the_option():
    def version(options):
        macros = {"__OPENCL_C_VERSION__": "300", "CL_VERSION_1_2": "120"}
        environment = BuildOptions.read(options).environment(macros)
        tokens = preprocess(load("__OPENCL_C_VERSION__ CL_VERSION_2_0"), environment).tokens
        return [token.text for token in tokens]

    assert version([]) == ["300", "CL_VERSION_2_0"]
    assert version(["-cl-std=CL2.0"]) == ["200", "200"]


def test_includes_are_found_beside_the_file_then_in_order(tmp_path):
    for folder, word in (("here", "beside"), ("one", "first"), ("two", "second")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.h").write_text(word)
    (tmp_path / "two" / "b.h").write_text("#pragma once\nonce")
    main = tmp_path / "here" / "main.cl"
    main.write_text('#include "a.h"\n#include <a.h>\n#define B "b.h"\n#include B\n#include B\n')
    assert texts(main, f"-I {tmp_path}/one -I{tmp_path}/two") == ["beside", "first", "once"]


def test_pyopencls_headers_and_forced_options(monkeypatch):
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-DN=2")
    assert texts("N", "-DN=1") == ["2"]
    assert "cfloat_mul" in texts("#include <pyopencl-complex.h>")
