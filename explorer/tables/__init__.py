"""Turning a file's bytes into columns, with one module for each format."""
