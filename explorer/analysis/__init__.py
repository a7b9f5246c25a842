"""Statistics and scores. The positive class is a wrong answer, and a higher score means likelier wrong."""
