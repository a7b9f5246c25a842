"""A prompt to a readout, its features and its risk. It needs only NumPy, and reaches a model through an `Engine`."""
