"""Find the part of a reply that is its answer: past any thinking, before any run-on, and after any marker."""

import re
from dataclasses import dataclass, replace

# Decoded without its special tokens, gpt-oss thinks from "analysis" to "assistantfinal".
_THINKING_START = re.compile(r"<(?:think|thinking|reasoning)>|<\|channel>|^analysis(?-i:(?=[A-Z]))", re.I)
_THINKING_END = re.compile(r"</(?:think|thinking|reasoning)>|<channel\|>|assistantfinal", re.I)
# A base model goes on to ask itself the next question, and Gemma 4 to a new turn, which opens with "thought".
_NEXT_TURN = re.compile(
    r"\n[ \t*#]{0,8}(?:(?:Question|Q|Problem|User|Human)(?: ?\d+)?[ *]{0,3}:|\[Question\])"
    r"|(?<![:\n])\n\n[ \t*#]{0,8}(?:Passage|Context|Article|Exercise|Instruction|Input)(?: \d+)?[ *]{0,3}:"
    r"|(?<![:!\n])\n{1,3}(?:Wh|How )[^\n]{1,300}\?\n{1,2}(?:Answer|A):"
    r"|<\|(?:im_end|endoftext|eot_id)\|>|<turn\|>|<end_of_turn>|(?<=\S)(?<!after)(?<!fore)thought\n"
)
# Mathematics that is set apart on lines of its own.
_DISPLAY = re.compile(r"\$\$\s*([^$]{1,300}?)\s*\$\$|\\\[\s*(.{1,300}?)\s*\\\]", re.S)
MAX_BOXES = 8
# After "answer is", this few words may be an answer even where they read as a remark, as "right" does.
MAX_SHORT_WORDS = 4
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_WRAPPED = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}")
# GSM8K ends a solution so. A Markdown heading has more lines after it.
_HASHES = re.compile(r"(?:^|\s)#### *([^\n]{1,200})$")
_MARKER = re.compile(
    r"(?:\banswer|\b(?:correct|best|right) (?:option|choice))\*{0,2}(?: ?:| (?:is|would be|must be)\b:?)[\s*]*"
    r"|(?:^|(?<=\n))[#* ]{0,8}(?:final )?answer[* ]{0,3}\n[\s*]*"
    r"|(?:答案|正确选项)[是为為][:\uff1a]?\s*|(?:故|因此|所以|应该?|本题)[选選]择?\s*"
    r"|(?:\b(?:antwort|réponse|respuesta|resposta|risposta|ответ)|答案|答え|정답)\*{0,2} ?[:\uff1a][\s*]*|<answer>\s*",
    re.I,
)
_DISOWNED = re.compile(
    r"(?:n't|\bnot|\bif|\bwhether|\bmaybe|\bwrong|\bincorrect|\btempting|\bcommon|\bsay)\b[^.,;:!?\n]*$", re.I
)
# Before and after "answer is", these show a remark about an answer that stands elsewhere.
_POINTS_BACK = re.compile(r"\b(?:this|that|your|an|above|previous|hope(?:fully)?(?: that)? (?:the|my)) $", re.I)
_DESCRIBES = re.compile(
    r"(?:(?:also|only|indeed|not|very) )?(?:(?:in)?correct|right|helpful|useful|clear|accurate|approximate|exact|valid"
    r"|unique|reasonable|consistent|subject to|as of|from"
    r"|(?:[a-z]{3,}ed|given|taken|written|shown) (?:to|on|in|from|by|as))"
    r"\b(?![:-])"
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
# Not after an initial or a title, as in "J. Smith" and "St. Louis", nor in "5! = 120".
SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)[.!?](?=\s)(?! =)|\n|\u3002|</answer>")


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
    # Other parts of the reply that might be its answer, where "the answer is" may or may not be a remark.
    passed_over: tuple[str, ...] = ()
    # The contents of each distinct box, in order. Those before the last may be steps, or parts of the answer.
    boxes: tuple[str, ...] = ()


def final_answer(reply: str) -> FinalAnswer:
    """The reply's final answer. Its text is empty if the reply never stops thinking."""
    text = _THINKING_START.split(_THINKING_END.split(reply)[-1], maxsplit=1)[0].strip()
    text, *run_on = _NEXT_TURN.split(text, maxsplit=1)
    text = correction[0] if (correction := _CORRECTION.search(text.strip())) else text.strip()
    text, remarks = _without_remarks(_DISPLAY.sub(r"$\1\2$", text))
    found = _located(text, bool(run_on or remarks))
    short = [remark for remark in remarks if len(remark.split()) <= MAX_SHORT_WORDS]
    return replace(found, passed_over=(*found.passed_over, *short)) if short else found


def _located(text: str, is_closed: bool) -> FinalAnswer:
    """What the text marks as its answer, or else all of it."""
    after_boxes = text[max((box.end() for box in _BOX.finditer(text)), default=0) :]
    if hashes := _HASHES.search(text):
        return FinalAnswer(hashes[1].strip(), True, is_closed)
    # A box may hold a step on the way to a later "Answer:".
    is_superseded = any(":" in marker[0] and after_boxes[marker.end() :] for marker in _MARKER.finditer(after_boxes))
    if not is_superseded and (found := _worked_result(text)):
        return FinalAnswer(found, True, True, True, _afterthought(after_boxes), boxes=_boxes(text))
    for marker in reversed(list(_MARKER.finditer(text))[-5:]):
        before, after = text[: marker.start()], text[marker.end() :]
        stated, *rest = SENTENCE_END.split(after, maxsplit=1)
        is_heading = ":" in marker[0] and " is" not in marker[0] and not SENTENCE_END.search(before)
        if is_heading and rest and _WORKING.match(after) and "final" not in before.casefold():
            return FinalAnswer(after, False, is_closed, afterthought=_afterthought(after))
        if not stated.strip() or stated.endswith(":") or _DISOWNED.search(before[-60:]):
            continue
        # "The answer is a whole number" may give the answer, or describe one that came before it.
        may_describe = ":" not in marker[0] and stated[0].islower() and " " in stated and SENTENCE_END.search(before)
        passed_over = (before,) if may_describe else ()
        return FinalAnswer(stated.strip(" *"), True, bool(rest) or is_closed, False, _afterthought(after), passed_over)
    return FinalAnswer(text, False, is_closed, afterthought=_afterthought(text))


def _without_remarks(text: str) -> tuple[str, list[str]]:
    """The text without later sentences such as "I hope this answer is helpful", and what those say the answer is."""
    if "answer is " not in text:
        return text, []
    kept, *later = re.split(r"(?<=[.!?])(?=\s)|(?<=\n)", text)
    remarks = []
    for sentence in later:
        before, _, after = sentence.partition("answer is ")
        if after[:1].islower() and (_POINTS_BACK.search(before) or _DESCRIBES.match(after)) and "\\" not in after:
            remarks.append(after)
        else:
            kept += sentence
    return kept.strip(), remarks


def _afterthought(text: str) -> str:
    *earlier, last = _SECOND_THOUGHT.split(text)
    return last.lstrip(" ,.:!") if earlier else ""


def reference_answer(reference: str) -> str:
    """The result of a reference that is a worked solution. Any other reference is its own answer."""
    return _worked_result(reference.strip()) or _unwrapped(reference.strip())


def _unwrapped(text: str) -> str:
    return wrapped[1] if (wrapped := _WRAPPED.fullmatch(text.strip("$"))) else text


def _worked_result(text: str) -> str:
    if hashes := _HASHES.search(text):
        return hashes[1].strip()
    last_box = max((box.start() for box in _BOX.finditer(text)), default=0)
    # Two boxes on one line are two answers.
    return " or ".join(_boxes(text[text.rfind("\n", 0, last_box) + 1 :]))


def _boxes(text: str) -> tuple[str, ...]:
    starts = [box.end() for box in _BOX.finditer(text)][-MAX_BOXES:]
    contents = (_WRAPPED.sub(r"\1", _braced(text, start)).strip() for start in starts)
    return tuple(dict.fromkeys(filter(None, contents)))


def _braced(text: str, start: int) -> str:
    depth = 1
    for brace in re.compile(r"(?<!\\)[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return text[start : brace.start()]
    return ""
