"""Everything that touches tensors. Importing a module from here imports torch."""
