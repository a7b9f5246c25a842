"""Everything that touches tensors. Importing a module from here imports torch."""

from ..hardware import share_the_processor

share_the_processor()
