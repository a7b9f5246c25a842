"""The audit of a score: is its AUROC still there when the shortcuts are held fixed?

`docs/methods.md` describes the method. Read the modules in this order: `shortcuts` with `wording`, `exact`, `joint`
with `blocks`, `plan` and `findings`.
"""

# Part of the key of every stored finding. Raise it with any change that could alter one.
METHOD_VERSION = 3
