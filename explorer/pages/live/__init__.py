"""The Live page, as far as it needs no model."""
