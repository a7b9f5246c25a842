"""The Lesson, which teaches the answer-readout confound step by step."""
