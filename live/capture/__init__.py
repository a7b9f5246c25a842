"""A file of questions to a file of graded traces."""

from ..hardware import share_the_processor

share_the_processor()
