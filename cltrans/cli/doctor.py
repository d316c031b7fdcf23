"""`cltrans doctor`."""

import typer

from cltrans.cli import common
from cltrans.doctor.checkups import checkups

_NO_DEVICE = """\
No OpenCL device works here. `apply` and `explain` need none. To run kernels, install one of:
  for an NVIDIA, AMD or Intel GPU   its vendor's driver, with OpenCL
  for the CPU, on Debian or Ubuntu  apt-get install pocl-opencl-icd
  for the CPU, without root         pip install 'pyopencl[pocl]', or conda-forge's newer pocl
PoCL also needs a linker and the C library's development files (build-essential)."""


def doctor() -> None:
    """List the OpenCL platforms and devices, and test each."""
    outcomes = []
    for each in checkups():
        if each.device is None:
            common.say(f"{each.platform}: {each.fault or 'no devices'}")
            continue
        verdict = f"FAILED: {each.fault}" if each.fault else "ok"
        common.say(f"PYOPENCL_CTX={each.choice}  {each.device} ({each.platform}): {verdict}")
        outcomes.append(not each.fault)
    if not any(outcomes):
        common.say(_NO_DEVICE)
    if not outcomes or not all(outcomes):
        raise typer.Exit(common.CHECK_FAILED)
