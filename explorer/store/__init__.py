"""Downloads, the disk cache and background work."""
