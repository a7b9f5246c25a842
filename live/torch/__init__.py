"""The server's engine: a Hugging Face decoder and its lens, in torch."""

from ..hardware import share_the_processor

share_the_processor()
