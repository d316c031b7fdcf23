"""A kernel that is launched by the C header's interpreter, for timing beside the others."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import pyopencl as cl

import cltrans
from cltrans.hosts.builds import Build
from cltrans.hosts.header import header_text

_SHIM = """
#define CL_TARGET_OPENCL_VERSION 120
#include "bench.h"

cltrans_kernel *create(cl_context context, cl_device_id device)
{
    cl_int status;
    return bench_create_NAME(bench_build(context, device, NULL, &status), &status);
}

cl_int set(cltrans_kernel *k, cl_uint at, size_t size, const void *value)
{
    return cltrans_set_arg(k, at, size, value);
}

cl_event launch(cl_command_queue queue, cltrans_kernel *k, int rank, size_t *size, size_t *group)
{
    cl_event event = NULL;
    cltrans_enqueue(queue, k, rank, NULL, size, group, 0, NULL, &event);
    return event;
}

const char *entry(cltrans_kernel *k) { return k->last.entry; }
"""


def _handle(wrapper) -> ctypes.c_void_p:
    return ctypes.c_void_p(wrapper.int_ptr)


class HeaderKernel:
    """Takes buffers and numpy scalars. It needs `cc` and OpenCL's headers."""

    def __init__(self, queue: cl.CommandQueue, result: cltrans.Result, name: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "bench.h").write_text(header_text([Build.of(result)], "bench"))
            Path(folder, "shim.c").write_text(_SHIM.replace("NAME", name))
            command = "cc -O2 -shared -fPIC shim.c -o shim.so -l:libOpenCL.so.1".split()
            subprocess.run(command, cwd=folder, check=True)
            self._shim = shim = ctypes.CDLL(str(Path(folder, "shim.so")))
        shim.create.restype = shim.launch.restype = ctypes.c_void_p
        shim.entry.restype = ctypes.c_char_p
        self._kernel = ctypes.c_void_p(shim.create(_handle(queue.context), _handle(queue.device)))

    @property
    def entry(self) -> str:
        """Of the last launch."""
        return self._shim.entry(self._kernel).decode()

    def __call__(self, queue, global_size, local_size, *args) -> cl.Event:
        for at, arg in enumerate(args):
            value = bytes(_handle(arg)) if isinstance(arg, cl.Buffer) else arg.tobytes()
            if status := self._shim.set(self._kernel, at, ctypes.c_size_t(len(value)), value):
                raise RuntimeError(f"argument {at} is refused with {status}")
        rank = len(global_size)
        size, group = (
            each and (ctypes.c_size_t * rank)(*each) for each in (global_size, local_size)
        )
        event = self._shim.launch(_handle(queue), self._kernel, rank, size, group)
        return cl.Event.from_int_ptr(event, retain=False)
