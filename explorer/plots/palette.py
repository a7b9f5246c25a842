"""The light theme's colours, as in the stylesheet. A page in the dark theme swaps each for its counterpart.

The data colours are Okabe and Ito's, for colour-blind readers.
"""

PAPER, INK, MUTED, LINE, STRIPE, PALE = "#ffffff", "#1b2230", "#5b6473", "#e1e5eb", "#f5f7fa", "#c3cad5"
LOGPROB, WORKSPACE, COMBINED = "#e69f00", "#0072b2", "#009e73"
RIVAL_1, RIVAL_2, RIVAL_3 = "#cc79a7", "#7a5bc7", "#8a6d3b"
RIGHT, WRONG, HEAT = "#3d9bd5", "#d55e00", "#58b6e8"
