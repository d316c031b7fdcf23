"""Draw docs/speedups.svg from the tables of docs/benchmarks.md. It needs the `chart` extra."""

import matplotlib.pyplot as plt
import numpy as np
from tables import DOCS, kernels

SERIES = {"cltrans, default": "#8fb8ea", "cltrans, tuned": "#1f66c1", "model-written rival": "#999"}


def main() -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}
    figure, panels = plt.subplots(2, figsize=(9, 5.4), layout="constrained")
    for panel, device in zip(panels, ("GPU", "CPU"), strict=True):
        found = kernels(device)
        places, speedups = np.arange(len(found)), np.array(list(found.values()))
        for at, (label, colour) in enumerate(SERIES.items()):
            heights = speedups[:, at] - 1
            panel.bar(places + (at - 1) * 0.27, heights, 0.27, 1, label=label, color=colour)
        ticks = [each for each in (1, 2, 5, 10, 20, 50, 100) if each < 1.3 * speedups.max()]
        panel.set(yscale="log", title=f"Speed-up over the original on the {device}")
        panel.set_xticks(places, list(found), rotation=30, ha="right")
        panel.set_yticks(ticks, [f"{each}x" for each in ticks])
        panel.minorticks_off()
        panel.grid(axis="y", color="#ddd")
        panel.set_axisbelow(True)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].legend(frameon=False, loc="upper left")
    figure.savefig(DOCS / "speedups.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
