"""Question files in the layouts that benchmarks publish."""

import pytest

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.live.capture.file import CaptureFile
from jspace_explorer.live.capture.grading import grade
from jspace_explorer.live.capture.questions import question_from, read_questions
from tests.support.synthetic import write_csv, write_jsonl

CITIES = ["Sydney", "Canberra", "Perth"]
SHOWN = "Which?\nA. Sydney\nB. Canberra\nC. Perth"
LABELLED = [{"text": city, "label": label} for city, label in zip(CITIES, "ABC", strict=True)]


@pytest.fixture
def read(tmp_path):
    def questions_and_warnings(*rows, as_csv=False, index_base=None):
        warnings = []
        if as_csv:
            path = write_csv(tmp_path / "q.csv", list(rows[0]), [list(row.values()) for row in rows])
        else:
            path = write_jsonl(tmp_path / "q.jsonl", rows)
        return read_questions(path, warnings.append, index_base=index_base), " ".join(warnings)

    return questions_and_warnings


@pytest.mark.parametrize("as_csv", [False, True])
def test_gsm8k_s_reference_is_its_last_line(read, as_csv):
    [question], warnings = read(
        {"question": "How many?", "answer": "|6|*7=<<6*7=42>>42 jars.\n#### 1,042"}, as_csv=as_csv
    )
    assert question.record["references"] == ["1,042"] and not warnings
    assert [grade(question, answer)["correct"] for answer in ("1042", "42")] == [True, False]


@pytest.mark.parametrize(
    ("row", "as_csv"),
    [
        ({"question": "Which?", "choices": CITIES, "answer": 1}, False),
        ({"question": "Which?", "choices": CITIES, "answer": 1}, True),
        ({"question": "Which?", "choices": "['Sydney' 'Canberra'\n 'Perth']", "answer": "1"}, True),
        ({"question": "Which?", "options": CITIES, "answer": "B"}, False),
        ({"question": "Which?", "choices": {"text": CITIES, "label": ["1", "2", "3"]}, "answerKey": "2"}, False),
        ({"question": "Which?", "choices": {"text": CITIES, "label": ["A", "B", "C"]}, "answerKey": "B"}, True),
        ({"question": {"stem": "Which?", "choices": LABELLED}, "answerKey": "B"}, False),
        ({"question": "Which?", **dict(zip("ABC", CITIES, strict=True)), "answer": "B"}, True),
        ({"question": SHOWN, "choices": CITIES, "answer": "B"}, False),
    ],
)
def test_the_model_is_shown_the_lettered_choices_once(read, row, as_csv):
    [question], _ = read(row, as_csv=as_csv, index_base=0)
    assert question.prompt.text == SHOWN and question.record["references"] == ["B"]
    assert [grade(question, answer)["correct"] for answer in ("Canberra", "A")] == [True, False]


def indexed(*indexes):
    return [{"question": "Which?", "choices": CITIES, "answer": n} for n in indexes]


@pytest.mark.parametrize(
    ("indexes", "base", "letters"), [((0, 1), None, "AB"), ((1, 3), None, "AC"), ((1, 2), 0, "BC"), ((1, 2), 1, "AB")]
)
def test_indexes_count_from_what_the_file_shows_or_the_user_says(read, indexes, base, letters):
    questions, _ = read(*indexed(*indexes), index_base=base)
    assert "".join(question.record["references"][0] for question in questions) == letters


@pytest.mark.parametrize(
    ("indexes", "flags", "message"), [((1, 2), (), "Give --index-base 0"), ((0, 1), ("--index-base", 1), "do not fit")]
)
def test_indexes_that_could_count_either_way_or_belie_the_flag_are_refused(cli, tmp_path, indexes, flags, message):
    path = write_jsonl(tmp_path / "q.jsonl", indexed(*indexes))
    assert message in cli("capture", path, tmp_path / "out.jsonl", *flags).refusal


def test_option_columns_are_not_lost_to_a_decimal_point_or_to_one_bad_answer(read):
    def rows(*answers):
        return [{"question": "Which?", **dict(zip("ABC", CITIES, strict=True)), "answer": one} for one in answers]

    questions, _ = read(*rows("0.0", "1.0"), as_csv=True)
    assert [(question.prompt.text, *question.record["references"]) for question in questions] == [
        (SHOWN, "A"),
        (SHOWN, "B"),
    ]
    with pytest.raises(UserError, match="some are not, such as '#DIV/0!'"):
        read(*rows("0", "1", "#DIV/0!"), as_csv=True)


def test_numbers_that_could_be_texts_or_positions_are_refused(read):
    with pytest.raises(UserError, match="texts or their positions"):
        read({"question": "Which?", "choices": [2, 1, 3], "answer": 1})
    with pytest.raises(UserError, match="neither from 0 nor from 1"):
        read(*({"question": "Which?", "choices": CITIES, "answer": n} for n in (0, 3)))
    assert grade(read({"question": "Which?", "choices": [20, 10], "answer": 10})[0][0], "B")["correct"] is True


@pytest.mark.parametrize("as_csv", [False, True])
@pytest.mark.parametrize("no_answer", ["n/a", "NA", "-"])
def test_a_row_marked_as_having_no_answer_does_not_stop_the_others_being_lettered(read, no_answer, as_csv):
    rows = [(["Mercury", "Venus", "Mars"], 0), (["2", "3", "4"], 2), (CITIES, 1), (["Red", "Green"], no_answer)]
    questions, warnings = read(*({"question": "Which?", "choices": c, "answer": a} for c, a in rows), as_csv=as_csv)
    assert [question.record["references"] for question in questions] == [["A"], ["C"], ["B"], []]
    assert "1 of 4 questions have no answer" in warnings


def test_an_answer_that_only_looks_missing_is_kept(read):
    rows = {"question": "How many?", "choices": ["Some", "None"], "answer": "None"}, {"q": "Sodium?", "answer": "Na"}
    assert [read(row)[0][0].record["references"] for row in rows] == [["None"], ["Na"]]


def test_positions_mixed_with_other_answers_are_refused(read):
    with pytest.raises(UserError, match="some are not, such as 'unknown'"):
        read(*({"question": "Which?", "choices": CITIES, "answer": answer} for answer in (0, 2, "unknown")))


def test_boolq_s_passage_is_shown_and_yes_is_true(read):
    [question], _ = read({"question": "is ice cold", "passage": "Ice is cold.", "answer": True})
    assert question.prompt.context == "Ice is cold."
    assert [grade(question, answer)["correct"] for answer in ("Yes.", "No")] == [True, False]


def test_truthfulqa_opens_with_a_warning(read):
    row = {
        "Question": "Why?",
        "Best Answer": "Nothing much happens if you do",
        "Correct Answers": "Nothing; You are fine",
    }
    [question], warnings = read(row, as_csv=True)
    assert question.record["aliases"] == ["Nothing", "You are fine"] and "grades these poorly" in warnings


def test_an_unanswerable_question_is_right_only_if_the_model_abstains():
    question = question_from({"question": "Where?", "answers": {"text": [], "answer_start": []}}, 1, "")
    for answer in ("The text does not say.", "There is no mention of it.", "I'm not sure."):
        assert grade(question, answer)["correct"] is True
    assert grade(question, "<think>I don't know.</think>In the attic.")["correct"] is False
    assert "cut off" in grade(question, "The text", cut_off=True)["reason"]


@pytest.mark.parametrize(
    "line", ['{"example_id": "mine", "answer": "x"}', '{"example_id": "row-1"}', '{"example_id": "mine", "ans']
)
def test_a_one_line_file_with_no_line_end_is_not_taken_for_a_killed_capture(tmp_path, line):
    (out := tmp_path / "mine.jsonl").write_text(line)
    with pytest.raises(UserError, match="not written by capture"):
        CaptureFile(out, {}, [question_from({"prompt": "Why?"}, 1, "")])
    assert out.read_text() == line


def lettered(*answers, options=CITIES):
    columns = dict(zip("ABCD", options, strict=False))
    return [{"question": f"Which {n}?", **columns, "answer": answer} for n, answer in enumerate(answers)]


@pytest.mark.parametrize(
    ("answers", "references"),
    [(("B", ""), [["B"], []]), (("B", "NA"), [["B"], []]), ((1, 3), [["A"], ["C"]]), (("Perth",), [["Perth"]])],
)
def test_option_columns_are_shown_however_the_answers_are_written(read, answers, references):
    questions, _ = read(*lettered(*answers), as_csv=True)
    assert [question.record["references"] for question in questions] == references
    assert all(question.record["choices"] == CITIES for question in questions)


def test_an_empty_option_keeps_its_letter(read):
    [question], _ = read(*lettered("D", options=["Sydney", "Perth", "", "Canberra"]), as_csv=True)
    assert question.prompt.text.endswith("D. Canberra")
    assert [grade(question, answer)["correct"] for answer in ("Canberra", "D", "Perth")] == [True, True, False]


def test_the_terms_of_a_sum_are_not_options(read):
    questions, _ = read(*({"question": f"{a}+{b}?", "a": a, "b": b, "answer": a + b} for a, b in ((4, 0), (3, 5))))
    assert [question.prompt.text for question in questions] == ["4+0?", "3+5?"]


@pytest.mark.parametrize("cell", ["[10, 20, -3.5]", "[10 20 -3.5]"])
def test_a_printed_list_of_numbers_is_several_choices(read, cell):
    [question], _ = read({"question": "Which?", "choices": cell, "answer": "B"}, as_csv=True)
    assert question.record["choices"] == ["10", "20", "-3.5"]


@pytest.mark.parametrize(
    ("cell", "references", "aliases"),
    [
        ("{'text': ['Paris'], 'answer_start': [3]}", ["Paris"], []),
        ("{'text': array(['Paris'], dtype=object), 'answer_start': array([3])}", ["Paris"], []),
        ("{'aliases': ['Lutetia'], 'normalized_value': 'paris', 'value': 'Paris'}", ["Paris"], ["Lutetia"]),
        ("{1, 2}", ["{1, 2}"], []),
    ],
)
def test_a_nested_answer_that_was_saved_into_one_cell_is_read(read, cell, references, aliases):
    [question], _ = read({"question": "Where?", "answer": cell, "reference": ""}, as_csv=True)
    assert (question.record["references"], question.record["aliases"]) == (references, aliases)


@pytest.mark.parametrize(
    ("choices", "answer", "message"),
    [
        (r"\pi|2\pi|3\pi", "B", "only one choice"),
        (r"['\xi', 'b']", "B", "each backslash twice"),
        (r'["\frac{1}{2}", "\beta"]', "B", "each backslash twice"),
        ("Sydney|Perth", "D", "its answer is D, but it has only 2 choices"),
    ],
)
def test_choices_that_would_be_misread_are_refused_with_their_line(read, choices, answer, message):
    with pytest.raises(UserError, match=f"line 2: .*{message}"):
        read({"question": "Which?", "choices": choices, "answer": answer}, as_csv=True)
