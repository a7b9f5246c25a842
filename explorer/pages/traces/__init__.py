"""The Traces page: the answers themselves."""
