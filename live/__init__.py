"""Models, lenses, readouts, fitting and capture. torch is imported only when a model is needed."""
