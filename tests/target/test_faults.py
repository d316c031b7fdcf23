from pathlib import Path

from cltrans import Target
from cltrans.target.faults import NO_FAULTS, Fault, possible_faults

RELEASED = Path(__file__).parent / "target-version-1.json"
OF_NVIDIA = Fault.CONSTANT_ADDRESSES | Fault.NEGATED_SHORT | Fault.HALF_OF_A_DOUBLE
OF_NVIDIA |= Fault.BITS_OF_A_CONVERSION | Fault.WIDE_BYTES | Fault.ZERO_DIVISOR
OF_NVIDIA |= Fault.NARROWED_DIVISION | Fault.ANY_BESIDE_ALL


def test_a_device_has_the_faults_of_its_driver():
    assert Fault.BARRIERS in possible_faults(False, "Portable Computing Language", (3, 1))
    assert possible_faults(False, "Intel(R) OpenCL") == NO_FAULTS
    assert possible_faults(True, "NVIDIA CUDA") == OF_NVIDIA


def test_a_name_or_a_file_has_the_faults_of_every_driver_of_its_kind(tmp_path):
    text = RELEASED.read_text().replace('"is_gpu": {"value": true', '"is_gpu": {"value": false')
    (cpu_file := tmp_path / "cpu.json").write_text(text)
    for cpu in ("cpu", cpu_file):
        assert Fault.BARRIERS | Fault.VECTOR_TRIGONOMETRY in Target.of(cpu).faults
    for gpu in ("gpu", RELEASED):
        assert Target.of(gpu).faults == OF_NVIDIA


def test_output_for_another_target_keeps_clear_of_the_faults_of_the_device():
    limited = Target.of("nvidia").limited_by(Target.of("cpu"))
    assert limited.faults == Target.of("cpu").faults
