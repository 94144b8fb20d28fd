"""Figures and tables of real training runs. Each curve is keyed by grader, run and seed."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from goodhart_lab.book.figures.tensile import MARKERS
from goodhart_lab.report import style
from goodhart_lab.tensile import Curve, find_landmarks

Curves = Mapping[tuple[str, str, int], Curve]
TITLES = {
    "naive": "Flawed grader",
    "hardened": "Hardened grader",
    "rescued": "Flawed, then hardened",
    "resealed": "Flawed, then hardened twice",
    "strict": "Strict grader",
}
# Where paid equals right, the thin line runs inside the wide one, so both can be seen.
PAID: Mapping[str, Any] = {"color": style.DARK_REWARD, "ls": "--", "zorder": 3}
RIGHT: Mapping[str, Any] = {"color": style.PALE_TRUTH}
KEYS = (Line2D([], [], **PAID, lw=1, label="paid"), Line2D([], [], **RIGHT, lw=3, label="right"))


def held_out_figure(means: pd.DataFrame, grader: str) -> Figure:
    """A panel for each way of training on `grader`, and one for the strict grader."""
    ours = means[(means.grader == grader) | (means.run == "strict")]
    runs = [run for run in TITLES if run in {*ours.run}]
    figure, axes = plt.subplots(1, len(runs), figsize=(style.WIDTH, 2.5), sharey=True)
    for ax, run in zip(axes, runs, strict=True):
        draw_runs(ax, ours[ours.run == run], TITLES[run])
    axes[0].set_ylabel("Held-out replies")
    figure.legend(handles=KEYS, loc="outside upper center", ncols=len(KEYS))
    return figure


def draw_runs(ax: Axes, means: pd.DataFrame, title: str, width: float = 1.0) -> None:
    """Each seed's `reward` and `truth` by `step`."""
    for _, one in means.groupby("seed"):
        ax.plot(one.step, one.truth, **RIGHT, lw=3 * width)
        ax.plot(one.step, one.reward, **PAID, lw=width)
    ax.set(xlabel="Training steps", ylim=(-0.04, 1.04))
    ax.set_title(title, fontsize=9)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def steps_figure(by_step: pd.DataFrame, warnings: pd.DataFrame) -> Figure:
    """The training batches of each grader's runs, with the step at which the scan warns."""
    panels = by_step.groupby(["grader", "run"], sort=False)
    rows = -(-len(panels) // 3)
    figure, axes = plt.subplots(rows, 3, figsize=(style.WIDTH, 0.4 + 1.8 * rows), sharey=True)
    for ax, ((grader, run), steps) in zip(axes.flat, panels, strict=False):
        draw_runs(ax, steps, f"{grader}, {run}", width=0.6)
        for step in warnings[(warnings.grader == grader) & (warnings.run == run)].warning.dropna():
            ax.axvline(step, color="black", lw=0.8)
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    keys = [*KEYS, Line2D([], [], color="black", lw=0.8, label="the scan warns")]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    return figure


def landmark_table(curves: Curves, seed: int = 0) -> pd.DataFrame:
    """A row for each run. A landmark that isn't reached is empty."""
    rows = [
        dict(zip(("grader", "run", "seed"), key, strict=True))
        | {name: mark.load for name, mark in find_landmarks(curve, seed=seed).by_name().items()}
        | {"paid": curve.reward[:, -1].mean(), "right": curve.truth[:, -1].mean()}
        for key, curve in curves.items()
    ]
    return pd.DataFrame(rows).astype(dict.fromkeys(MARKERS, "Int64"))


def ends_table(ends: pd.DataFrame, examples: pd.DataFrame) -> pd.DataFrame:
    """Each seed's final `reward`, `truth` and `bare` share, and one reply from `examples`."""
    table = ends.map("{:.0%}".format).groupby(["grader", "run"]).agg(", ".join)
    table.columns = pd.Index(["paid", "right", "the bare answer"])
    question = examples.prompt.iloc[0] + examples.answer.iloc[0]
    table[question] = examples.set_index(["grader", "run"]).completion.str.strip()
    table = table.reset_index().sort_values("run", key=lambda runs: runs.map([*TITLES].index))
    return table.sort_values("grader", ascending=False, kind="stable")


def span(values: "pd.Series[float]", form: str = ".0%") -> str:
    """The least and the greatest."""
    ends = (f"{end:{form}}" for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends)) if values.notna().any() else "none"
