"""The commands that need a model. Each imports what it uses when it runs, and checks its input before torch loads."""

from . import capture, check, fit_lens, read, regrade

COMMANDS = (check.check, read.read, capture.capture, regrade.regrade, fit_lens.fit_lens)
