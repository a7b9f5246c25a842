"""The ways to score a trace, and their evaluation on a study."""
