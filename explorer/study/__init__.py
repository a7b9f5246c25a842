"""The table of graded traces, with their features and answer classes."""
