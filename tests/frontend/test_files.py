"""Files as people save them, and as programs generate them."""

import pytest

import cltrans
from cltrans.location import encode

KERNEL = """\
#define SCALE \\
    2
// {remark}
__kernel void k(__global int *a)
{{
    int i = get_global_id(0);
    a[i] = a[i] * SCALE +
           1; /* {remark} */
}}
"""
CLEAN = KERNEL.format(remark="plain")
FORMS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "latin-1": KERNEL.format(remark="café").encode("latin-1"),
    "gbk": KERNEL.format(remark="向量加法").encode("gbk"),
    "utf-8": KERNEL.format(remark="ベクトル").encode(),
    "tabs": CLEAN.replace("    ", "\t").encode(),
    "no final newline": CLEAN.rstrip().encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_users_bytes_stay_and_the_result_is_the_same(tmp_path, form):
    path = tmp_path / "my kernel.cl"
    path.write_bytes(FORMS[form])
    assert encode(cltrans.transform(path).source) == FORMS[form]
    result = cltrans.transform(path, ["widen:width=4"])
    output = encode(result.source)
    assert output.startswith(FORMS[form].rstrip())
    assert result.expanded_source == cltrans.transform(CLEAN, ["widen:width=4"]).expanded_source
    assert output.count(b"* SCALE") == 3
    if form == "crlf":
        assert output.count(b"\n") == output.count(b"\r\n")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf_16_is_named(encoding):
    with pytest.raises(cltrans.SourceError, match="UTF-16"):
        cltrans.transform(CLEAN.encode(encoding))


def kernel(body, before=""):
    return (
        f"{before}__kernel void k(__global int *a) {{ int i = get_global_id(0), x = a[i]; {body} }}"
    )


DEEP = {
    "a sum of 5,000 terms": kernel("a[i] = " + " + ".join(["x"] * 5000) + ";"),
    "1,000 else-if arms": kernel(
        "".join(f"if (x == {n}) x = 1; else " for n in range(1000)) + "x = 0; a[i] = x;"
    ),
    "200 calls deep": kernel(
        "a[i] = f200(x);",
        "int f0(int x) { return x; }\n"
        + "".join(f"int f{n + 1}(int x) {{ return f{n}(x) + f{n}(x + 1); }}\n" for n in range(200)),
    ),
}


@pytest.mark.parametrize("name", DEEP)
def test_deep_code(name):
    result = cltrans.transform(DEEP[name], ["widen:width=4"])
    assert result.remarks[0].applied
    assert "k_x4" in result.expanded_source


@pytest.mark.parametrize(
    "body", ["a[i] = x ?: 1;", "switch (x) { case 0 ... 9: a[i] = 1; }", "a[i] = ({ x; });"]
)
def test_an_extension_costs_only_its_function(body):
    result = cltrans.transform(
        kernel(body) + CLEAN.replace(" k(", " other(").join("\n\n"), ["widen:width=4"]
    )
    assert [(r.kernel, r.applied) for r in result.remarks] == [("k", False), ("other", True)]
