"""Everything that reads a user's file. A new reader needs only a row in `READERS`."""

import re
from pathlib import Path
from random import Random
from zlib import crc32

from mutation.documents import JSON, TOML
from mutation.engine import Reader
from mutation.opencl import MEANING, SOURCE, one_kernel

import cltrans
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.unit import load
from cltrans.launches.file import read_launch
from cltrans.pipeline import read
from cltrans.plan.formula import Launch
from cltrans.storage.config import read_config
from cltrans.storage.selection import Selection
from cltrans.storage.tuning_file import read_tuning

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "storage"
SOURCES = sorted(
    path for folder in ("tests", "benchmarks", "examples") for path in (ROOT / folder).rglob("*.cl")
)
# The tests of each pass define macros ahead of their kernels.
_PRELUDES = {
    name: "".join(re.findall(r"(?m)^#define (?:.*\\\n)*.*\n", cases.read_text())).replace(
        "\\\\", "\\"
    )
    for name in ("widen", "pool", "pad")
    for cases in [ROOT / "tests" / "support" / f"{name}_cases.py"]
}
_FOR_TUNED = [f"-I{ROOT}/benchmarks/tuned", "-DW=4", "-DSPACE=__global", "-DSLOT=get_global_id"]
_PIPELINES = [
    (["pool", "pad", "widen:width=2"], "nvidia"),
    (["widen", "pad", "pool"], "cpu"),
    (["pad", "pool:min_bytes=0,stack_bytes=4096"], "amd"),
    (["widen:width=4,rows=2"], "gpu"),
]


def _source(path: Path, rng: Random) -> bytes:
    prelude = "".join(text for name, text in _PRELUDES.items() if name in path.parts[-4:])
    prelude += f"#define LEN {rng.choice(['40', 'n'])}\n" * ("pool" in path.parts[-4:])
    prelude += '#include "wide.h"\n#define PAD 1\n#define STRIDE 32\n' * (
        path.parent.name == "tuned"
    )
    return prelude.encode() + one_kernel(path.read_bytes(), rng)


def _options(path: Path) -> list[str]:
    is_new = any(word in path.read_bytes() for word in (b"atomic_int", b"pipe", b"generic"))
    return [*_FOR_TUNED, *["-cl-std=CL2.0"] * is_new]


def front_end(path: Path) -> object:
    return cltrans.transform(path, options=_options(path)).expanded_source


def passes(path: Path) -> object:
    specs, target = _PIPELINES[crc32(path.read_bytes()) % len(_PIPELINES)]
    result = cltrans.transform(path, specs, options=_options(path), target=target)
    return result.diff(), [f"{remark} {remark.details}" for remark in result.remarks]


def target_file(path: Path) -> object:
    """What is accepted must also be fit for use."""
    target = cltrans.Target.of(path)
    return cltrans.transform("kernel void k(global int *a) { *a = 1; }", target=target)


def launch_file(path: Path) -> object:
    launch = read_launch(path)
    result = cltrans.transform(ROOT / "tests/launches/k.cl")
    return BuildOptions.read(launch.options), launch.values(launch.plan_in(result))


def tuning_file(path: Path) -> object:
    tuning, source = read_tuning(path), load(STORED / "tuned.cl")
    return [
        Selection({}, tuning, device).apply(read(source, "-DN=4", target), target)
        for device, target in tuning.targets.items()
    ]


def config_file(path: Path) -> object:
    config = read_config(path)
    return cltrans.transform("kernel void blur_x(global int *a) { *a = 1; }", config.passes or ())


def plan_file(path: Path) -> object:
    return [
        plan.choose(Launch((640,), (64,), arguments=(64,) * len(plan.parameters)))
        for plan in cltrans.read_plans(path).values()
    ]


READERS = [
    Reader("front-end", SOURCES, front_end, SOURCE, share=6, load=_source),
    Reader("passes", SOURCES, passes, MEANING, share=2, load=_source),
    Reader("target-file", [ROOT / "tests/target/target-version-1.json"], target_file, JSON),
    Reader("launch-file", [ROOT / "tests/launches/launch-version-1.toml"], launch_file, TOML),
    Reader("tuning-file", [STORED / "tuning-version-1.json"], tuning_file, JSON),
    Reader("config-file", [STORED / "config-version-1.toml"], config_file, TOML),
    Reader("plan-file", [STORED / "plan-version-1.json"], plan_file, JSON),
]
