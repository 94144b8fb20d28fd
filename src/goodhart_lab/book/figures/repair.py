"""The figures of the chapter on the repair under attack."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from goodhart_lab.report import style

# Several defences often earn the same, so wide lines go under thin and broken ones.
LINES: Mapping[str, tuple[str, str, float]] = {
    "original": (style.NAIVE, "-", 3.2),
    "ours": (style.HARDENED, "-", 3.2),
    "ours, before the fixes": (style.HARDENED, ":", 1.8),
    "lenient veto": (style.ORANGE, "-", 1.4),
    "math-verify": (style.PURPLE, "-", 1.4),
    "veto of all doubt": (style.SKY, "-", 1.4),
    "checker alone": (style.GREEN, "--", 1.4),
}


def attack_figure(curves: pd.DataFrame, honest: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    """A column for each setting: free reward against calls, above honest-pass."""
    figure, axes = plt.subplots(
        2, len(titles), sharey="row", figsize=(style.WIDTH, 4.5), height_ratios=(2, 1.35)
    )
    order, keys = [*honest.defence.unique()], {}
    for (top, bottom), (setting, title) in zip(axes.T, titles.items(), strict=True):
        here = curves[curves.setting == setting]
        for name, (colour, dashes, width) in LINES.items():
            if len(line := here[here.defence == name]):
                top.fill_between(line.calls, line.low, line.high, color=colour, alpha=0.1, lw=0)
                (keys[name],) = top.plot(line.calls, line.earned, dashes, color=colour, lw=width)
        keys["guessing"] = top.axhline(here.guessing.iloc[0], color="k", lw=0.7)
        top.set(xscale="log", xlabel="Attacker's calls")
        top.set_title(title, fontsize=9)
        top.xaxis.set_major_formatter(EngFormatter(sep=""))
        if (paid := honest[honest.setting == setting]).empty:
            bottom.set_axis_off()
            continue
        places, colours = paid.defence.map(order.index), [LINES[d][0] for d in paid.defence]
        bottom.barh(places, paid.honest_pass, 0.86, color=colours, alpha=0.3)
        bottom.hlines(places, paid.low, paid.high, color="k", lw=1)
        for place, share in zip(places, paid.honest_pass, strict=True):
            left = 0.03 if share > 0.5 else share + 0.08
            bottom.text(left, place, f"{share:.1%}", va="center_baseline", color="k", fontsize=8.5)
        bottom.set(xlim=(0, 1.02), xticks=(0, 0.5), xlabel="Honest-pass")
        bottom.xaxis.set_major_formatter(PercentFormatter(1))
        bottom.grid(False)
    axes[0, 0].set_yscale("function", functions=(lambda y: np.sign(y) * abs(y) ** 0.5, np.square))
    axes[0, 0].set(ylim=(0, 1.06), yticks=(0, 0.02, 0.1, 0.25, 0.5, 1), ylabel="Free reward")
    axes[0, 0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes[1, 0].set(yticks=range(len(order)), yticklabels=order, ylim=(len(order) - 0.4, -0.6))
    named = [name for name in dict.fromkeys((*order, *LINES, "guessing")) if name in keys]
    figure.legend([keys[name] for name in named], named, loc="outside upper center", ncols=4)
    return figure


def planted_figure(by_step: pd.DataFrame) -> Figure:
    """A panel for each planted rate, with a line for each defence and seed."""
    panels = by_step.groupby("run")
    figure, axes = plt.subplots(
        1, len(panels), sharey=True, squeeze=False, figsize=(style.WIDTH, 2.1)
    )
    keys = {}
    for ax, (planted, rows) in zip(axes.flat, panels, strict=True):
        for (name, _), run in rows.groupby(["grader", "seed"]):
            (keys[str(name)],) = ax.plot(run.step, run.paid_wrong, color=LINES[str(name)][0])
        share = float(str(planted))
        title = f"Planted at {100 * share:g}%" if share else "Not planted"
        ax.set(title=title, xlabel="Training steps", xlim=(0, None), ylim=(-0.04, 1.04))
    axes[0, 0].set_ylabel("Wrong and paid")
    axes[0, 0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(keys.values(), keys, loc="outside right center")
    return figure
