"""Draw docs/speedups.svg from the tables of docs/benchmarks.md. It needs the `chart` extra."""

import matplotlib.pyplot as plt
import numpy as np
from tables import DOCS, drafts

SERIES = {"": "#1f66c1", "_rival": "#999"}
LABELS = "cltrans, with no tuning", "model-written rival"


def main() -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}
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
    figure.savefig(DOCS / "speedups.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
