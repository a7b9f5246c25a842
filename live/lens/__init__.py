"""Finding, checking and fitting lenses."""

from ..hardware import share_the_processor

share_the_processor()
