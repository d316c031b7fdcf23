"""Bad source gets a located error."""

import pickle

import pytest

import cltrans


def error_of(source, **arguments):
    with pytest.raises(cltrans.SourceError) as caught:
        cltrans.transform(source, **arguments)
    return caught.value


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("void f(void) { int x = @y; }", "'y' is not declared"),
        ("void f(void) { int x = @1 x++; }", "expected ';' after '1'"),
        ("void f(void) { @real x; }", "unknown type name 'real'"),
        ("void f(@real x) {}", "unknown type name 'real'"),
        ("@real f(void) {}", "unknown type name 'real'"),
        ("void f(void) { int x = 1 + @; }", "invalid expression before ';'"),
        ("void f(void) { int x = (1 + 2@; }", "expected ')' before ';'"),
        ("void f(void) @{ if (1) { }", "never closed"),
        ("void f(float4 v, int4 w) { v = @v + w; }", "'+' does not apply to 'float4' and 'int4'"),
        ("void f(float4 v) { float x = @v; }", "cannot convert 'float4' to 'float'"),
        ("void f(int x, int4 v) { @x += v; }", "'+=' does not apply to 'int' and 'int4'"),
        ("void f(int2 v, int4 w) { v = @v << w; }", "'<<' does not apply to 'int2' and 'int4'"),
        ("void f(int *p, int2 v) { @p == v; }", "'==' does not apply to"),
        ("void f(int2 v, int4 w) { w = @v ? w : w; }", "between 'int4' and 'int4' by 'int2'"),
        ("void f(int *p, int2 v) { p = @v ? p : p; }", "by 'int2'"),
        ("void f(int *p, int2 v) { p = @1 ? p : v; }", "cannot choose between"),
        ("void f(int2 v) { long x = @(long)v; }", "cannot cast 'int2' to 'long'"),
        ("void f(float2 v) { @v.z = 1; }", "'float2' has no member 'z'"),
        ("void f(const int x) { @x = 1; }", "read-only"),
        ("void f(int x) { @x[0] = 1; }", "not a pointer"),
        ("void g(int); void f(void) { @g(1, 2); }", "takes 1 arguments, not 2"),
        ("void f(void) { float4 v = @(float4)(1, 2); }", "needs 4 values, not 2"),
        ("void f(int x) { if (x) @break; }", "'break' is outside any loop or switch"),
        ("void f(int x) { switch (x) { default: @continue; } }", "'continue' is outside any loop"),
        ("void f(int x) { while (x) { @case 1: ; } }", "outside any switch"),
        ("void f(int4 v) { if (@v < 1) return; }", "must be a scalar, not 'int4'"),
        ("void f(void) { while (@f()) ; }", "must be a scalar, not 'void'"),
        ("void f(void) { @goto end; }", "no label 'end'"),
        ("void f(void) { end: ; @end: ; }", "'end' is defined twice"),
        ("@*f;", "invalid function definition"),
        ("int x;@\0", "UTF-16 or binary"),
        ("void f(@int) {}", "needs a name"),
        ("int x = @09;", "not a valid number"),
        ("int x = @`;", "stray '`'"),
        ('int x = @"open;', "never closed"),
        ("int x; @/* open", "never closed"),
        ("#@if 1\nint x;", "has no #endif"),
        ("#@endif", "without #if"),
        ("#if 1 @/ 0\n#endif", "division by zero"),
        ('#include @"missing.h"', "add its folder with -I"),
        ("#@error too small", "#error too small"),
        ("#@defin X", "unknown directive"),
        ("#define F(a) a\nint x = @F(1, 2);", "takes 1 arguments, not 2"),
        (
            "int g(int); int f(int x) { return g(x); }\nint g(int x) { return @f(x); }",
            "f -> g -> f",
        ),
    ],
)
def test_place_and_message(marked, message):
    before = marked[: marked.index("@")].split("\n")
    error = error_of(marked.replace("@", ""))
    assert message in error.message
    assert (error.location.line, error.location.column) == (len(before), len(before[-1]) + 1)


def test_the_line_the_caret_the_macro_and_the_include(tmp_path):
    header, main = tmp_path / "my header.h", tmp_path / "main.cl"
    header.write_text("#define TWICE(x) (x * factor)\nint f(int a)\n{\n\treturn TWICE(a);\n}\n")
    main.write_text('\n#include "my header.h"\n')
    error = error_of(main)
    assert str(error).splitlines() == [
        f"{header}:4:9: error: 'factor' is not declared",
        "\treturn TWICE(a);",
        "\t       ^",
        f"{header}:1:23: note: expanded from macro 'TWICE'",
        "#define TWICE(x) (x * factor)",
        "                      ^",
        f"{main}:2:1: note: included from here",
    ]
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
