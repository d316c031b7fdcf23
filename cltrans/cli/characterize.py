"""`cltrans characterize`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cltrans.cli import common
from cltrans.errors import UsageError
from cltrans.files import require_writable
from cltrans.target.file import PROPERTIES, target_text
from cltrans.target.properties import Target


def characterize(
    measure: Annotated[
        bool, typer.Option("--measure", help="Time its unit costs and its banks.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.json", help="For --target.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="Show a named target or a file instead of the device.")
    ] = None,
) -> None:
    """Show what passes know of a device, and from where. PYOPENCL_CTX picks the device."""
    if target and measure:
        raise UsageError("--measure times a device, so it does not go with --target")
    if output and measure:
        require_writable(output)
    found = Target.of(target) if target else _of_device(measure)
    common.say(found.name)
    for key in PROPERTIES:
        value = json.dumps(getattr(found, key)).strip('"')
        common.say(f"  {key:23}{value:>12}  {found.source(key)}")
    for key, picoseconds in found.unit_costs:
        common.say(f"  {key:23}{picoseconds:>9g} ps  {found.source('unit_costs')}")
    if not found.unit_costs:
        common.say(
            "It has no unit costs, so the passes take only clear gains. --measure times them."
        )
    if output:
        common.write(output, target_text(found).encode())


def _of_device(measure: bool) -> Target:
    # Imported here, since the other commands must work without a driver.
    from cltrans.runtime import banks, devices, macros, unit_costs

    with devices.driver_errors_as_usage():
        queue = devices.default_queue()
        described = devices.described(queue.device)
        target = macros.with_language_macros(described, queue.context, queue.device)
        if not measure:
            return target
        slowdowns = banks.slowdowns(queue, max(target.simd_width, banks.FEWEST_LANES))
        costs = unit_costs.measured_costs(queue.device, target)
    common.say("slow-down by stride: " + ", ".join(f"{s}: {x:.1f}" for s, x in slowdowns.items()))
    target = target.with_fact("unit_costs", costs, "measured")
    return target.with_fact("banks", banks.bank_count(slowdowns), "measured")
