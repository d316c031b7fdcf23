"""The output builds with the macros that it was made for, and with no others that matter."""

import subprocess

import clang_oracle
import pytest

import cltrans

SOURCE = """\
#ifndef STRIDE
#define STRIDE 1
#endif
typedef float real;
typedef double precise;
__constant int unrelated[UNUSED] = {1};
#ifdef DEBUG
void dump(void) {}
#endif
#ifdef HALVE
float scaled(float x) { return x / 2; }
#else
float scaled(float x) { return x; }
#endif
__kernel void k(__global T *a)
{
    int i = get_global_id(0);
#ifdef NEGATE
    a[i] = -a[i];
#endif
    a[i * STRIDE + SHIFT] = F(scaled(a[i])) * (NAMED)EPS OP TWICE(a[i]) + (i MORE) EMPTY;
}
"""
GIVEN = {
    "T": "float", "SHIFT": "2", "F": "fabs", "EPS": "1e-3f", "UNUSED": "1", "NAMED": "real",
    "OP": "+", "TWICE(x)": "x*2", "MORE": "*2", "EMPTY": "",
}  # fmt: skip
OTHERS = {
    "T": "double", "SHIFT": "3", "F": "sqrt", "EPS": "1e-4f", "NAMED": "precise", "OP": "-",
    "TWICE(x)": "x*3", "MORE": "*3", "EMPTY": "+1", "STRIDE": "2", "NEGATE": "1", "HALVE": "1",
}  # fmt: skip


def options(**changes):
    return [f"-D{name}={value}" for name, value in (GIVEN | changes).items()]


@pytest.fixture
def log(tool):
    """The compiler's errors, with its warnings off."""
    command = [tool("clang-15"), *clang_oracle.CLANG[1:], "-fsyntax-only", "-"]

    def errors(source, words):
        done = subprocess.run(command + words, input=source, capture_output=True, text=True)
        return done.stderr if done.returncode else ""

    return errors


@pytest.fixture(scope="module")
def output():
    result = cltrans.transform(SOURCE, ["widen:width=4"], options=options())
    assert result.remarks[0].applied
    return result.source


def test_macros_that_the_kernel_does_not_depend_on_stay_free(log, output):
    assert log(output, options()) == ""
    assert log(output, options(UNUSED="2", DEBUG="1")) == ""


@pytest.mark.parametrize("name", OTHERS)
def test_another_value_is_refused(log, output, name):
    changed = options(**{name: OTHERS[name]})
    assert log(SOURCE, changed) == ""
    assert "cltrans" in log(output, changed)


def test_the_standards_own_macros_are_not_pinned(log):
    source = "kernel_exec(4, int) void k(__global int *a) { a[get_global_id(0)] = 1; }"
    assert log(cltrans.transform(source, ["widen:width=4"]).source, []) == ""


def test_the_guards_draw_no_warning(tool, output):
    quiet = [word for word in clang_oracle.CLANG[1:] if word != "-w"]
    command = [tool("clang-15"), *quiet, "-Werror", "-fsyntax-only", "-", *options()]
    for source in SOURCE, output:
        assert subprocess.run(command, input=source, capture_output=True, text=True).stderr == ""


def test_drivers_accept_the_guards(queue):
    words = [word for word in options() if "(" not in word]
    source = "#define TWICE(x) x\n" + SOURCE
    assert (
        cltrans.Program(queue.context, source, ["widen:width=4"])
        .build(words)
        .result.remarks[0]
        .applied
    )


_ADD = (
    "__kernel void k(__global int *a) { int i = get_global_id(0); a[i] = f(200 + i); POST(a[i]); }"
)
_PLAIN = "#define POST(x)\nchar f(int x) { return x; }\n"


@pytest.mark.parametrize(
    ("prelude", "is_guarded"),
    [
        (
            _PLAIN.replace(
                "#define POST(x)", "#ifdef L\n#define POST(x) x++\n#else\n#define POST(x)\n#endif"
            ),
            True,
        ),
        (_PLAIN.replace("char", "#ifdef L\nunsigned\n#endif\nchar"), True),
        (_PLAIN.replace("char", "#if 1\n#ifdef L\nunsigned\n#endif\n#endif\nchar"), True),
        (
            _PLAIN.replace(
                "char", "#ifdef L\n#define SIGN unsigned\n#else\n#define SIGN\n#endif\nSIGN char"
            ),
            True,
        ),
        (_PLAIN.replace("char", "#ifdef L\nvoid other(void)\n{\n}\n#endif\nchar"), False),
    ],
)
def test_what_gave_no_token_is_guarded_too(prelude, is_guarded):
    output = cltrans.transform(prelude + _ADD, ["widen:width=4"]).source
    assert "k_x4" in output
    assert output.startswith("// The code below holds") == is_guarded
    assert ("defined(L)" in output) == is_guarded


_SIZES = """
int f(int x) { return x; }
typedef struct S { char a; short b; } S;
__kernel void k(__global int *a) { int i = get_global_id(0); a[i] = f(i) * sizeof(S); }
"""
_OTHER = "\nvoid other(void) {}\n"


def widened(source, words=()):
    result = cltrans.transform(source, ["widen:width=4"], options=list(words))
    assert result.remarks[0].applied
    return result.source


@pytest.mark.parametrize(
    "prelude",
    [
        "#ifdef L\n#pragma pack(1)\n#endif",
        "#ifndef L\n#pragma pack(1)\n#endif",
        "#ifdef L\n#pragma pack(push, loop, 1)\n#endif",
        "#ifdef L\n#if 1\n#pragma options align=packed\n#endif\n#endif",
        '#ifdef L\n_Pragma("pack(1)")\n#endif',
        "#ifdef L\n#define BEGIN DO(pack(1))\n#else\n#define BEGIN\n#endif\n#define DO(x) _Pragma(#x)\nBEGIN",
        "#ifdef L\n#pragma OPENCL FP_CONTRACT OFF\n#endif",
        "#ifndef L\n#define L\n#pragma pack(1)\n#endif",
        "#ifdef L\nstruct __attribute__((packed)) S;\n#endif",
        "#ifdef L\n__attribute__((reqd_work_group_size(1, 1, 1))) __kernel void k(__global int *);\n#endif",
        '#pragma push_macro("L")\n#undef L\n#pragma pop_macro("L")\n#if L + 0\n#pragma pack(1)\n#endif',
        "#define MINE L\n#if MINE\n#pragma pack(1)\n#endif",
    ],
)
def test_a_distant_conditional_that_reaches_the_code_is_guarded(log, prelude):
    source = prelude + _OTHER + _SIZES
    output = widened(source)
    assert log(source, ["-DL"]) == log(output, []) == ""
    assert "cltrans" in log(output, ["-DL"])


@pytest.mark.parametrize(
    "prelude",
    [
        "#ifdef L\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif",
        '#ifdef L\n#define UNROLL _Pragma("unroll")\n#endif',
        "void debug(void) {\n#ifdef L\nget_global_id(0);\n#endif\n}",
        "#ifndef NULL\n#define NULL 0\n#endif",
    ],
)
def test_one_that_cannot_reach_it_is_not(prelude):
    assert "#error" not in widened(prelude + _OTHER + _SIZES)


_STORE = "\n__kernel void k(__global int *a) { int i = get_global_id(0); a[i] = VALUE; }"


@pytest.mark.parametrize(
    ("prelude", "given", "other"),
    [
        ("BEGIN" + _OTHER + "struct S { char a; short b; };\n#define VALUE i * sizeof(struct S)",
         "-DBEGIN=", "-DBEGIN=PACKED"),
        ("#define JOIN(a, b) a##b\n#define TYPE(a, b) JOIN(a, b)\n#ifdef L\n#define u\n#endif\n"
         "#define VALUE (TYPE(u, char))i", "-UL", "-DL"),
        ("#define VALUE F(i)", "-DF(x)=x##i", "-DF(x)=x"),
        ("#define VALUE F(i, 2)", "-DF(x,...)=max(x,__VA_ARGS__)", "-DF(x,...)=min(x,__VA_ARGS__)"),
        ("#define VALUE i F(<) 2", "-DF(op)=op##<", "-DF(op)=op##="),
        ("#define VALUE OPEN i + 1)", "-DOPEN=2*(", "-DOPEN=3*("),
        ("#if E + 0\n#define VALUE i\n#else\n#define VALUE -i\n#endif\n#define M 0\n"
         "#if M + E + 0\n#endif", "-DE=", "-DE=1"),
    ],
)  # fmt: skip
def test_macros_of_any_shape_are_pinned(log, prelude, given, other):
    source = '#define PACKED _Pragma("pack(1)")\n#define ii i\n' + prelude + _STORE
    output = widened(source, [given])
    assert log(source, [other]) == log(output, [given]) == ""
    assert "cltrans" in log(output, [other])
    assert "k" in cltrans.transform(output, options=[given]).plans


def test_an_option_that_would_expand_its_own_expansion_again_declines():
    source = "#define VALUE abs(i)" + _STORE
    result = cltrans.transform(source, ["widen:width=4"], options=["-Dabs(x)=abs(x)*2"])
    assert (result.source, result.remarks[0].applied) == (source, False)


def test_the_macro_that_names_a_header_is_pinned(log, tmp_path):
    for name, value in (("a", "i"), ("b", "-i")):
        (tmp_path / f"{name}.h").write_text(f"#define VALUE {value}")
    given, other = ([f"-I{tmp_path}", f"-DHEADER=<{name}.h>"] for name in "ab")
    output = widened("#include HEADER" + _STORE, given)
    assert log(output, given) == ""
    assert "cltrans" in log(output, other)


def test_an_include_guard_needs_no_guard():
    assert "#error" not in widened(f"#ifndef K_CL\n#define K_CL\n{_SIZES}\n#endif")


def test_a_feature_test_behind_the_sources_own_macro(log):
    source = "#define HAS(x) __has_builtin(x)\n#if HAS(NAME)\n#define VALUE i\n#else\n#define VALUE -i\n#endif"
    assert log(widened(source.replace("NAME", "__builtin_expect") + _STORE), []) == ""
    assert "cltrans" in log(widened(source.replace("NAME", "__builtin_none") + _STORE), [])


def test_a_compiler_that_predates_elifdef_is_refused(log):
    source = "#if 0\n#elifndef L\n#define VALUE i\n#else\n#define VALUE -i\n#endif" + _STORE
    output = widened(source)
    assert log(output, []) == ""
    assert "cltrans" in log(output, ["-DL"])
    # To such a compiler it is an unknown directive in a skipped branch.
    assert "without #" in log(output.replace("#elif", "#unknown"), [])
