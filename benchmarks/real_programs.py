"""Other people's programs, unedited, under cltrans's layer.

    python real_programs.py same [NAME...]     are their results the same under `run --auto`?
    python real_programs.py record [NAME...]   keep their launches under `.cache/`
    python real_programs.py time [NAME...]     time the standard passes on each of those launches

It needs Debian's `ffmpeg` and `libviennacl-dev`, and installs the rest as `hosts.py` does.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from statistics import geometric_mean

import hosts
import numpy as np
import pyopencl as cl
from measure import profiling_queue

import cltrans
from cltrans.launches.file import read_launch
from cltrans.presets import standard_passes

APPS, LAUNCHES = hosts.HERE / "apps", Path(os.environ.get("LAUNCHES", hosts.FOLDER / "launches"))
CLTRANS = hosts.CLTRANS
FILTERS = [
    "unsharp_opencl", "avgblur_opencl=3", "boxblur_opencl=2", "sobel_opencl", "prewitt_opencl",
    "roberts_opencl", "erosion_opencl", "dilation_opencl", "transpose_opencl",
    "convolution_opencl=0 -1 0 -1 5 -1 0 -1 0", "nlmeans_opencl=3:3:3:5:5", "pad_opencl=800:600",
]  # fmt: skip


def ffmpeg(name: str) -> list[str]:
    device = (
        f"-init_hw_device opencl=ocl:{os.environ.get('PYOPENCL_CTX', 0)}.0 -filter_hw_device ocl"
    )
    video = "-f lavfi -i testsrc2=s=640x480:r=3:d=1"
    chain = f"format=yuv420p,hwupload,{name},hwdownload,format=yuv420p"
    return [*f"ffmpeg -v error {device} {video} -vf".split(), chain, "-f", "md5", "-"]


def commands(name: str) -> list[list[str | Path]]:
    if name == "viennacl":
        build = ["g++", "-w", APPS / "viennacl_algebra.cpp", "-o", "algebra", "-lOpenCL"]
        subprocess.run(build, check=True)
    return {
        "ffmpeg": [*map(ffmpeg, FILTERS)],
        "opencv": [[hosts.PYTHON, APPS / "opencv_operations.py", "out.npz"]],
        "silx": [[hosts.PYTHON, APPS / "silx_images.py", "out.npz", "1"]],
        "pyfai": [[hosts.PYTHON, APPS / "pyfai_rings.py"]],
        "viennacl": [["./algebra"]],
    }[name]


def results(command: list[str | Path]) -> tuple[dict[str, object], str]:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    summary = "".join(re.findall(r"(?m)^cltrans: (transformed .*|wrote .*)", done.stderr))
    if "out.npz" not in command:
        return {"output": done.stdout}, summary
    with np.load("out.npz") as arrays:
        return {key: arrays[key].tobytes() for key in arrays}, summary


def same(name: str) -> None:
    """Twice, since the second run takes binaries from the program's own cache."""
    for command in commands(name):
        expected = results(command)[0]
        for when in "first", "second":
            found, summary = results([*CLTRANS, "run", "--auto", "--", *command])
            differing = [key for key in expected if found[key] != expected[key]]
            count = f"{len(expected) - len(differing)} of {len(expected)} the same"
            print(f"{name}, {when} run: {count}; {summary}", *differing, flush=True)


def record(name: str) -> None:
    shutil.rmtree(LAUNCHES / name, ignore_errors=True)
    for command in commands(name):
        print(name, results([*CLTRANS, "record", "-o", LAUNCHES / name, "--", *command])[1])


def time(names: list[str]) -> None:
    queue, gains = profiling_queue(), dict[str, float]()
    passes = standard_passes(cltrans.Target.of(queue.device))
    warnings.simplefilter("ignore", cl.CompilerWarning)
    print(queue.device.name, "|", queue.device.platform.version)
    for path in (path for name in names for path in sorted(LAUNCHES.glob(f"{name}*.toml"))):
        launch, label = read_launch(path), f"{path.parent.name} {path.stem}"
        kernel, keywords = launch.on_device(queue)
        program = cltrans.Program(queue.context, launch.source).build(keywords["options"])
        grid = launch.global_size, launch.local_size, keywords["args"], launch.global_offset
        gains[label], verdict = 1.0, "unchanged"
        if cltrans.Kernel(program, kernel).choose(queue, *grid).variant.stages:
            report = cltrans.compare(launch.source, kernel, passes, budget=1, **keywords)
            gains[label], verdict = report.speedup, f"{report.entry}: {report.verdict}"
        print(f"{label:48}{gains[label]:6.2f}x  {verdict}", flush=True)
    worst = ", ".join(f"{x} {gains[x]:.2f}x" for x in sorted(gains, key=gains.__getitem__)[:5])
    print(f"{len(gains)} launches, geometric mean {geometric_mean(gains.values()):.2f}x; {worst}")


def main(action: str, *names: str) -> None:
    names = names or ("ffmpeg", "opencv", "silx", "pyfai", "viennacl")
    if action == "time":
        return time([each if "/" in each else f"{each}/" for each in names])
    hosts.install()
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":CPU:")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["CLTRANS_CACHE_DIR"] = folder
        for name in names:
            {"same": same, "record": record}[action](name)


if __name__ == "__main__":
    main(*sys.argv[1:])
