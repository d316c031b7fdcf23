"""The pass. It only names the others."""

from dataclasses import dataclass

from cltrans import toolkit as tk


@dataclass(frozen=True)
class Standard(tk.Transformation):
    """Run the standard passes, with the options that suit the target."""

    name = "standard"
    exact: bool = False  # keep even the last bit of every built-in

    def stands_for(self, target: tk.Target) -> list[tk.Transformation | str]:
        # Only a GPU's local memory makes pooling faster. Elsewhere it takes only very large arrays.
        pool = "pool:min_bytes=16384" if target.runs_groups_on_one_thread else "pool:must_gain=true"
        widen = f"widen:exact={self.exact}"
        specs = ["reorder", pool, "pad", "tile", "promote", "privatize", widen]
        specs += ["group"] if target.resident_items else []
        return [f"cltrans.{each}" for each in specs]
