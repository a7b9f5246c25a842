"""The scripts and styles that draw blocks."""
