"""How the campaign was prompted and judged, where its traces do not say.

The system prompts and thresholds are solarkyle/jspace's (MIT licence), and must match it to the letter.
"""

BRIEF = "Answer with just the answer, nothing else."
GROUNDED = (
    "Answer the question using only the provided context. "
    "If the context does not contain the answer, say you cannot answer from it."
)
FUNCTION_CALL = (
    "You are given function definitions in the context. Respond with ONLY a JSON object of the form "
    '{"name": <function name>, "arguments": {...}} calling the single most appropriate function with the correct '
    "arguments. No other text."
)
SYSTEM_PROMPTS = {
    **dict.fromkeys(("trivia_qa", "popqa", "truthfulqa", "nq_open", "legal_hallucinations"), BRIEF),
    **dict.fromkeys(("squad_v2", "halubench", "medhallu", "hotpotqa", "drop", "facts_grounding"), GROUNDED),
    "bfcl": FUNCTION_CALL,
}

# Prompts were cut on the right at 2,048 tokens, which is about this many characters.
CUT_FROM_CHARACTERS = 9000
CUT_COLUMN, CUT, WHOLE = "prompt_cut", "probably cut", "whole"
CUT_NOTE = (
    "This prompt was probably cut at 2,048 tokens, which removes the question. "
    "The answer may be wrong for that reason alone."
)

HALUBENCH = "halubench"
HALUBENCH_NOTE = (
    "HaluBench rows are CC BY-NC 2.0. Their references are not shown, because they include HaluBench's hallucinated "
    "answers; the grader saw them, so some labels may be wrong."
)

# The campaign takes no label from a judge who is less sure than this.
MIN_JUDGE_CONFIDENCE = 0.7


def judge_note(verdict: object, confidence: object) -> str:
    """A sentence or two for a trace's card, on what the LLM judge said."""
    if not isinstance(confidence, int | float):
        return f"Judge's verdict: {verdict}."
    verdict_note = f"Judge's verdict: {verdict}, with confidence {confidence:g}."
    doubt = (
        f" Below {MIN_JUDGE_CONFIDENCE} the judge found the reference unclear or the answer borderline, so the study "
        "treats the verdict as ambiguous and takes no label from it."
    )
    return verdict_note + doubt if confidence < MIN_JUDGE_CONFIDENCE else verdict_note
