import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import cltrans
from cltrans import Target
from cltrans.runtime.banks import bank_count
from cltrans.runtime.devices import described
from cltrans.target.faults import NO_FAULTS, possible_faults
from cltrans.target.file import target_text

RELEASED = Path(__file__).parent / "target-version-1.json"


def test_version_1_opens_whole():
    target = Target.of(RELEASED)
    assert (target.banks, target.source("banks")) == (16, "measured")
    assert json.loads(target_text(target)) == json.loads(RELEASED.read_text())
    source = "#ifdef cl_khr_fp16\n__kernel void k() {}\n#endif"
    assert "k" in cltrans.transform(source, target=str(RELEASED)).plans


def test_unit_costs_are_kept_in_version_2(tmp_path):
    (path := tmp_path / "t.json").write_text(target_text(Target.of("nvidia")))
    assert (json.loads(path.read_text())["version"], Target.of(path)) == (2, Target.of("nvidia"))


def test_a_driver_that_keeps_loops_scalar_needs_version_2(tmp_path):
    target = Target.of(RELEASED).with_fact("keeps_loops_scalar", True, "the user")
    (path := tmp_path / "t.json").write_text(target_text(target))
    assert (json.loads(path.read_text())["version"], Target.of(path)) == (2, target)


def test_a_file_names_no_driver_so_it_has_the_faults_of_them_all():
    assert Target.of(RELEASED).faults == possible_faults(is_gpu=True) != NO_FAULTS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_an_editor_saves_it(tmp_path, encoding):
    (path := tmp_path / "t.json").write_text(RELEASED.read_text(), encoding, newline="\r\n")
    assert Target.of(path) == Target.of(RELEASED)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"version": 1', '"version": 3', "reads version 2, not 3"),
        ('"version": 1', '"version": 2, "unit_costs": {"byte": 1}', "just these keys"),
        ('"banks"', '"bank"', "banks"),
        ('"value": 16, "source": "measured"', '"value": 12', "banks is 0 or a power of two"),
        ('"value": true', '"value": 1', "is_gpu is true or false"),
        ('"120"', '"1\\n#error"', "one line"),
        ("cltrans-target", "other", "no target file"),
        ("}\n}", "}", "not JSON"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, old, new, complaint):
    (path := tmp_path / "t.json").write_text(RELEASED.read_text().replace(old, new))
    with pytest.raises(cltrans.UsageError, match=f"t.json.*{complaint}"):
        Target.of(path)


def gpu(vendor, extensions="", **queries):
    return SimpleNamespace(
        name="GPU ", vendor=vendor, type=4, version="OpenCL 2.0 x", extensions=extensions,
        platform=SimpleNamespace(name=vendor, vendor=vendor, version="OpenCL 2.0"),
        endian_little=True, image_support=True, native_vector_width_float=1, preferred_vector_width_float=1,
        max_compute_units=8, address_bits=64, local_mem_type=1, local_mem_size=65536,
        max_work_group_size=256, max_mem_alloc_size=1 << 30, **queries,
    )  # fmt: skip


@pytest.mark.parametrize(
    ("mock", "banks", "source"),
    [
        (gpu("Advanced Micro Devices", "cl_amd_device_attribute_query", local_mem_banks_amd=64), 64, "vendor query"),
        (gpu("Advanced Micro Devices"), 32, "cltrans's table"),
        (gpu("Intel(R) Corporation"), 16, "cltrans's table"),
        (gpu("Another"), 16, "a guess by pyopencl.characterize"),
    ],
)  # fmt: skip
def test_sources_are_ranked(mock, banks, source):
    target = described(mock)
    assert (target.banks, target.source("banks")) == (banks, source)


@pytest.mark.parametrize("banks", [8, 16, 32, 64])
def test_the_bank_count_is_where_the_slow_down_levels_off(banks):
    strides = [1 << n for n in range(8)]
    degrees = {s: max(32 * min(s, banks) // banks, 1) for s in strides}
    assert bank_count({s: degree / degrees[1] for s, degree in degrees.items()}) == banks
    assert bank_count(dict.fromkeys(strides, 1.2)) == 0
