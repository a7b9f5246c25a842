"""The schema of a lens readout, and the recorded ones that ship with the app."""
