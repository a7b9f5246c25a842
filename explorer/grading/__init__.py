"""Grading an answer against its references, and the class that an answer belongs to."""
