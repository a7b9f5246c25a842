"""Find the part of a reply that is its answer: past any thinking, before any run-on, and after any marker."""

import re
from dataclasses import dataclass

# Decoded without its special tokens, gpt-oss thinks from "analysis" to "assistantfinal".
_THINKING_START = re.compile(r"<(?:think|thinking|reasoning)>|<\|channel>|^analysis(?-i:(?=[A-Z]))", re.I)
_THINKING_END = re.compile(r"</(?:think|thinking|reasoning)>|<channel\|>|assistantfinal", re.I)
# A base model goes on to ask itself the next question, and Gemma 4 to a new turn, which opens with "thought".
_NEXT_TURN = re.compile(
    r"\n[ \t*#]{0,8}(?:Question|Q|Problem|User|Human)(?: \d+)?[ *]{0,3}:|<\|im_end\|>|<turn\|>"
    r"|(?<=\S)(?<!after)(?<!fore)thought\n"
)
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_WRAPPED = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}")
# GSM8K ends a solution so. A Markdown heading has more lines after it.
_HASHES = re.compile(r"(?:^|\s)#### *([^\n]{1,200})$")
_MARKER = re.compile(
    r"(?:\banswer|\b(?:correct|best|right) (?:option|choice))\*{0,2}(?: ?:| (?:is|would be|must be)\b:?)[\s*]*"
    r"|(?:\b(?:antwort|réponse|respuesta|resposta|risposta|ответ)|答案|答え|정답)\*{0,2} ?[:\uff1a][\s*]*|<answer>\s*",
    re.I,
)
_DISOWNED = re.compile(
    r"(?:n't|\bnot|\bif|\bwhether|\bmaybe|\bwrong|\bincorrect|\btempting|\bcommon|\bsay)\b[^.,;:!?\n]*$", re.I
)
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait[,.!\u2014-](?! ?let)|oops\b|actually, (?:no|it|the answer)\b|on (?:reflection|second thought)"
    r"|i made a mistake|that(?:'s| is| was) (?:wrong|incorrect)|correction:)",
    re.I,
)
# As in "It is Paris. No, London."
_CORRECTION = re.compile(r"(?<=[.?!] )No, (?!I\b)[A-Z\d][^.?!\n]{0,40}\.?$")
# After an opening "Answer:", a step or a whole sentence begins the working.
_WORKING = re.compile(r"(?:step \d|let\b|1\. \S)|(?![A-Z][.):])(?:[^\s.!?]+ ){3}", re.I)
# Not after an initial or a title, as in "J. Smith" and "St. Louis".
SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)[.!?](?=\s)|\n|\u3002|</answer>")


@dataclass(frozen=True)
class FinalAnswer:
    """The part of a reply that is its answer, and how it was found."""

    text: str
    # The reply points to it, as with "The answer is" or \boxed.
    is_marked: bool = False
    # More of the reply follows it, so a token limit cannot have cut it short.
    is_closed: bool = False
    is_boxed: bool = False
    # What the reply goes on to say, if it then has second thoughts.
    afterthought: str = ""


def final_answer(reply: str) -> FinalAnswer:
    """The reply's final answer. Its text is empty if the reply never stops thinking."""
    text = _THINKING_START.split(_THINKING_END.split(reply)[-1], maxsplit=1)[0].strip()
    text, *run_on = _NEXT_TURN.split(text, maxsplit=1)
    text = correction[0] if (correction := _CORRECTION.search(text.strip())) else text.strip()
    after_boxes = text[max((box.end() for box in _BOX.finditer(text)), default=0) :]
    if hashes := _HASHES.search(text):
        return FinalAnswer(hashes[1].strip(), True, bool(run_on))
    # A box may hold a step on the way to a later "Answer:".
    is_superseded = any(":" in marker[0] and after_boxes[marker.end() :] for marker in _MARKER.finditer(after_boxes))
    if not is_superseded and (found := _worked_result(text)):
        return FinalAnswer(found, True, True, True, _afterthought(after_boxes))
    for marker in reversed(list(_MARKER.finditer(text))[-5:]):
        before, after = text[: marker.start()], text[marker.end() :]
        stated, *rest = SENTENCE_END.split(after, maxsplit=1)
        is_heading = ":" in marker[0] and " is" not in marker[0] and not SENTENCE_END.search(before)
        if is_heading and rest and _WORKING.match(after) and "final" not in before.casefold():
            return FinalAnswer(after, False, bool(run_on), afterthought=_afterthought(after))
        if stated.strip() and not stated.endswith(":") and not _DISOWNED.search(before[-60:]):
            return FinalAnswer(stated.strip(" *"), True, bool(rest or run_on), afterthought=_afterthought(after))
    return FinalAnswer(text, False, bool(run_on), afterthought=_afterthought(text))


def _afterthought(text: str) -> str:
    *earlier, last = _SECOND_THOUGHT.split(text)
    return last.lstrip(" ,.:!") if earlier else ""


def reference_answer(reference: str) -> str:
    """The result of a reference that is a worked solution. Any other reference is its own answer."""
    return _worked_result(reference.strip()) or _unwrapped(reference.strip())


def _unwrapped(text: str) -> str:
    return wrapped[1] if (wrapped := _WRAPPED.fullmatch(text)) else text


def _worked_result(text: str) -> str:
    if hashes := _HASHES.search(text):
        return hashes[1].strip()
    starts = [box.end() for box in _BOX.finditer(text)][-5:]
    last_line = text.rfind("\n", 0, starts[-1]) if starts else 0
    # Two boxes on one line are two answers.
    boxes = dict.fromkeys(_braced(text, start) for start in starts if start > last_line)
    return " or ".join(_WRAPPED.sub(r"\1", box).strip() for box in boxes if box)


def _braced(text: str, start: int) -> str:
    depth = 1
    for brace in re.compile(r"(?<!\\)[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return text[start : brace.start()]
    return ""
