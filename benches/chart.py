"""The chart of `docs/performance.md`."""

from pathlib import Path

import matplotlib.pyplot as plt
from support import figure

STYLES = [("#b0b7c3", "//"), ("#1f6feb", ""), ("#ffffff", "..")]


def draw(bars: dict[str, dict[str, float]], path: Path) -> None:
    """Nanoseconds a sample, by formula and then by program."""
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tracegate"})
    page, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    for index, program in enumerate(next(iter(bars.values()))):
        values = [programs[program] for programs in bars.values()]
        colour, hatch = STYLES[index]
        places = [row + (index - 1) * 0.28 for row in range(len(bars))]
        drawn = axes.barh(places, values, 0.26, label=program, color=colour, hatch=hatch, edgecolor="#57606a")
        axes.bar_label(drawn, list(map(figure, values)), padding=3)
    axes.set_yticks(range(len(bars)), list(bars))
    axes.set(
        xscale="log", xlim=(1, 1e5), xlabel="Nanoseconds a sample on one core (log scale; shorter is faster)"
    )
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    page.savefig(path, metadata={"Date": None})
