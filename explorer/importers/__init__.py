"""A user's tables and logs, turned into studies: one module for each layout."""
