"""Statistics: arrays in, small typed results out. A wrong answer is the positive class. Only NumPy is needed."""
