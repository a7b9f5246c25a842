"""The disk cache, caching in memory, and background work."""
