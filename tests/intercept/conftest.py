import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLTRANS_CACHE_DIR", str(cache))  # or each test would compile the layer
    monkeypatch.setenv("PYOPENCL_CTX", os.environ.get("PYOPENCL_TEST", "0"))


@pytest.fixture(scope="session")
def build_host(tool, opencl_headers, tmp_path_factory):
    def build(*flags):
        path, source = tmp_path_factory.mktemp("host") / "host", Path(__file__).with_name("host.c")
        command = [tool("gcc"), "-g", *flags, source, "-o", path, "-lOpenCL", "-pthread"]
        subprocess.run(command, check=True)
        return path

    return build


@pytest.fixture(scope="session")
def host(build_host):
    return build_host()
