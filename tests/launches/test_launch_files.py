from pathlib import Path

import numpy as np
import pytest

import cltrans
from cltrans.launches.file import LaunchFile, launch_text, read_launch
from cltrans.launches.host import LocalBytes
from cltrans.launches.images import HostSampler

VERSION_1 = Path(__file__).with_name("launch-version-1.toml")
SOURCE = VERSION_1.with_name("k.cl").read_text()
PLAN = cltrans.transform(SOURCE).plans["k"]


def test_a_version_1_file_opens_whole():
    launch = read_launch(VERSION_1)
    assert (launch.source, launch.kernel, launch.tolerance) == (
        VERSION_1.with_name("k.cl"),
        "k",
        0.001,
    )
    assert (launch.global_size, launch.local_size, launch.global_offset) == ((8, 4), (4, 1), (0, 2))
    assert launch.options == ("-DN=4", "-cl-std=CL1.2", "-I", str(VERSION_1.with_name("include")))
    x, same, v, ones, none, tile, image, how, p, f, n = launch.values(PLAN)
    assert (x is same, x.dtype, x.shape, x.min() >= 2, x.max() < 3) == (
        True,
        "f4",
        (32,),
        True,
        True,
    )
    assert (v.tolist(), ones.tolist(), none) == ([[0, 1, 2, 3], [4, 5, 6, 7]], [1, 1, 1], None)
    assert (tile, how) == (LocalBytes(64), HostSampler(True, "REPEAT", "LINEAR"))
    assert (image.pixels.shape, image.pixels.dtype, image.order) == ((4, 8, 4), "u1", "BGRA")
    assert (p, f, n) == (bytes(range(8)), np.float32([1, 0.5]).tobytes(), np.uint64(7).tobytes())


def test_a_draft_can_be_read(tmp_path):
    text = launch_text(LaunchFile(Path('my "k"\\.cl'), global_size=(8, 4)), Path(), PLAN, "A draft")
    (path := tmp_path / "draft.toml").write_text("\ufeff" + text, newline="\r\n")
    launch = read_launch(path)
    assert (launch.source.name, len(launch.values(PLAN))) == ('my "k"\\.cl', 11)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 3", "reads version 2, not 3"),
        ("global_size", "global_sise", "did you mean 'global_size'"),
        ("[8, 4]", "[8, 0]", "one to three numbers of at least 1"),
        ("[8, 4]", '"8"', "must be a list"),
        ("n = 7", "n = -7", "n=-7 does not suit 'ulong'"),
        ("n = 7", "n = 7.5", "n=7.5 does not suit"),
        ("high = 3", "high = 1e300", "does not suit .* overflow"),
        ("n = 7", "m = 7", "unknown parameter 'm'"),
        ("n = 7", "", "give n=NUMBER"),
        ('"BGRA"', '"BGAR"', "did you mean 'BGRA'"),
        ('same_as = "x"', 'same_as = "v"', "no earlier buffer is called 'v'"),
        ('"range:2"', '"random:99999999999999"', "more than 64 GiB"),
        ('"range:2"', '"objects.npy"', "allow_pickle"),
        ('"range:2"', '"floats.npy"', "the file holds float64"),
        ("[8, 4]", '[8, "4"]', r'global_size\[1\] must be a whole number, not "4"'),
        ("0.001", "-1", "tolerance must be a number of at least 0, not -1"),
        ('source = "k.cl"', "", "'source' is missing"),
        ('"k.cl"', r'"k\u0000"', "source holds a null character"),
        ("normalized", "normalised", "did you mean 'normalized'"),
        ("value = 1", "value = 1.5", "value must be a whole number, not 1.5"),
        ("value = 1", "value = 1, offset = 4", "'offset' goes with 'memory'"),
        ('"BGRA"', '"BGRA", memory = "m"', "only buffers can share"),
        ("[arguments]", "[arguments", "is not UTF-8 TOML"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, old, new, message):
    np.save(tmp_path / "objects.npy", np.array([print]))
    np.save(tmp_path / "floats.npy", np.zeros(8))
    (path := tmp_path / "bad.toml").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(cltrans.UsageError, match=f"bad.toml.*{message}"):
        read_launch(path).values(PLAN)
