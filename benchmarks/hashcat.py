"""The time that `cltrans apply --auto` takes on the largest file of Debian's `hashcat-data`."""

import os
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path("/usr/share/hashcat/OpenCL")
# What hashcat itself defines when it builds a kernel.
MACROS = f"""KERNEL_STATIC INCLUDE_PATH={FOLDER} XM2S(x)=#x M2S(x)=XM2S(x) LOCAL_MEM_TYPE=2
    VENDOR_ID=64 CUDA_ARCH=0 VECT_SIZE=1 DEVICE_TYPE=2 DGST_R0=0 DGST_R1=1 DGST_R2=2 DGST_R3=3
    DGST_ELEM=4 KERN_TYPE=1500 ATTACK_EXEC=11 ATTACK_KERN=3 ATTACK_MODE=3 DESCRYPT_SALT=0"""


def main() -> None:
    path = max(FOLDER.glob("m*.cl"), key=lambda each: each.stat().st_size)
    options = [f"-I{FOLDER}", *(f"-D{each}" for each in MACROS.split())]
    command = [sys.executable, "-m", "cltrans", "apply", str(path), "--auto", *options]
    settings = os.environ | {"CLTRANS_CACHE_DIR": ""}
    for target in "cpu", "nvidia":
        start = time.monotonic()
        subprocess.run(
            [*command, f"--target={target}"], env=settings, capture_output=True, check=True
        )
        print(f"{path.name} for {target}: {time.monotonic() - start:.1f} s")


if __name__ == "__main__":
    main()
