"""Draw the charts of docs/benchmarks.md, from its tables and predictions.csv.

It needs the `chart` extra.
"""

import csv
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from tables import DOCS, drafts

SERIES = {"": "#1f66c1", "_rival": "#999"}
LABELS = "cltrans, with no tuning", "model-written rival"
GROUPS = (False, "other drafts", "#999"), (True, "a set that it was not fitted to", "#1f66c1")
UNFITTED = "unseen"


def speedups() -> plt.Figure:
    figure, panels = plt.subplots(2, figsize=(9, 5.4), layout="constrained")
    for panel, device in zip(panels, ("GPU", "CPU"), strict=True):
        found = drafts()
        places = np.arange(len(found))
        for at, (suffix, colour) in enumerate(SERIES.items()):
            heights = [getattr(each, device.lower() + suffix) - 1 for each in found.values()]
            panel.bar(places + (at - 0.5) * 0.4, heights, 0.4, 1, label=LABELS[at], color=colour)
        ticks = [1, 3, 10, 30, 100]
        panel.set(yscale="log", title=f"Speed-up over the original on the {device}")
        panel.set_xticks(places, list(found), rotation=30, ha="right")
        panel.set_yticks(ticks, [f"{each}x" for each in ticks])
        panel.minorticks_off()
        panel.grid(axis="y", color="#ddd")
        panel.set_axisbelow(True)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].legend(frameon=False, loc="upper right")
    return figure


def predictions() -> plt.Figure:
    rows = list(csv.DictReader(Path(__file__).with_name("predictions.csv").open()))
    figure, panels = plt.subplots(1, 2, figsize=(9, 4.4), layout="constrained")
    for panel, device in zip(panels, ("GPU", "CPU"), strict=True):
        for is_unfitted, label, colour in GROUPS:
            own = [x for x in rows if x["device"] == device]
            own = [x for x in own if (x["set"] == UNFITTED) == is_unfitted]
            points = ([max(float(x[key]), 0.05) for x in own] for key in ("predicted", "measured"))
            panel.scatter(*points, s=16, color=colour, label=label)
        ticks = [0.1, 0.3, 1, 3] + [10, 30] * (device == "CPU")
        ends = 0.04, 2.5 * ticks[-1]
        panel.plot(ends, ends, color="#ddd", zorder=0)
        panel.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
        panel.set(title=f"widen on the {device}", xlabel="predicted", ylabel="measured")
        panel.set_xticks(ticks, [f"{each}x" for each in ticks])
        panel.set_yticks(ticks, [f"{each}x" for each in ticks])
        panel.minorticks_off()
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].legend(frameon=False, loc="upper left")
    return figure


def main() -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}
    for draw in speedups, predictions:
        draw().savefig(DOCS / f"{draw.__name__}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
