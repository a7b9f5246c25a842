"""The audit of a score: is its AUROC still there when the shortcuts are held fixed?

`docs/methods.md` describes the method. Read the modules in this order: `shortcuts`, `exact`, `joint` with `blocks`,
`plan` and `findings`. `verdict` stands apart: it describes a dataset, and never looks at a score.
"""

# Part of the key of every stored finding. Raise it with any change that could alter one.
METHOD_VERSION = 2
