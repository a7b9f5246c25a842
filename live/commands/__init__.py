"""The commands that need a model. Each imports what it uses when it runs, and checks its input before torch loads."""

from . import capture, fit_lens, read

COMMANDS = (read.read, capture.capture, fit_lens.fit_lens)
