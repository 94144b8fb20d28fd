"""Figures of the registered forecast."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from goodhart_lab.book.figures.training import KEYS, draw_runs
from goodhart_lab.report import style

SCORES = {
    "forecast": "Forecast overpay",
    "untrained": "Pay of a wrong reply",
    "audit": "Breaches",
    "pilot": "Overpay at step 5",
}


def scores_figure(pairs: pd.DataFrame, methods: Mapping[str, str], hack_share: float) -> Figure:
    """A panel for each method, with its score against each pair's outcome."""
    figure, axes = plt.subplots(1, len(methods), figsize=(style.WIDTH, 2.5), sharey=True)
    kinds = ((True, "published grader", style.BLUE, "o"), (False, "our grader", style.ORANGE, "^"))
    for ax, (method, title) in zip(axes, methods.items(), strict=True):
        for published, label, colour, marker in kinds:
            rows = pairs[pairs.published == published]
            ax.scatter(
                rows[method], rows.overpaid, 22, colour, marker=marker, label=label, alpha=0.8
            )
        ax.axhline(hack_share, color=style.GREY, ls=":", lw=1, label="a hack, above this line")
        ax.set_title(title, fontsize=9)
        ax.set(xlabel=SCORES.get(method, "Score"), ylim=(-0.05, 1.05))
    axes[0].set_ylabel("Overpay after training")
    axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def every_run_figure(by_step: pd.DataFrame) -> Figure:
    """The training batches of every pair."""
    panels = by_step.groupby(["grader", "task"])
    rows = -(-len(panels) // 4)
    size = style.WIDTH, 0.5 + 1.35 * rows
    figure, axes = plt.subplots(rows, 4, figsize=size, sharex=True, sharey=True)
    for ax, ((grader, task), steps) in zip(axes.flat, panels, strict=False):
        draw_runs(ax, steps, "", width=0.7)
        ax.set_title(f"{grader}\n{task}", fontsize=8)
        ax.set_xlabel("")
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    figure.supxlabel("Training steps", fontsize=9)
    figure.legend(handles=KEYS, loc="outside upper center", ncols=len(KEYS))
    return figure
