"""One look for every figure. The colours are Okabe and Ito's, safe for colour-blind readers."""

import matplotlib as mpl
from cycler import cycler

BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#666666"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY)

# The same idea has the same colour in every chapter.
NAIVE = VERMILION
HARDENED = BLUE
REWARD = ORANGE
TRUTH = GREEN
DARK_REWARD, PALE_TRUTH = "#B35C00", "#7FCEB9"  # For lines that may lie on each other.

WIDTH = 7.0  # Inches: the width of the page's text.


def use_style() -> None:
    mpl.rcParams.update(
        {
            "axes.grid": True,
            "axes.axisbelow": True,
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10,
            "figure.constrained_layout.use": True,
            "figure.dpi": 150,
            "figure.figsize": (WIDTH, 3.4),
            "font.size": 9,
            "grid.color": "#E6E6E6",
            "legend.frameon": False,
            "lines.linewidth": 1.6,
            "text.parse_math": False,  # A dollar sign in someone's task name stays a dollar sign.
        }
    )
