"""Prompts as each detector's training data had them, and conversations."""

import json

import pytest

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.live.capture.file import CONTEXT_TURN
from jspace_explorer.live.run.protocols import Protocol
from jspace_explorer.live.run.request import Prompt
from jspace_explorer.live.run.tokens import encode
from tests.support.synthetic import read_jsonl, write_jsonl


def rendered(loaded, prompt, protocol=Protocol.STANDARD):
    return loaded.vocabulary.tokenizer.decode(encode(loaded.decoder, prompt, limit=500, n_new=1, protocol=protocol))


def test_the_campaign_s_user_turn_is_upstream_s_to_the_letter(gemma, shared):
    upstream = json.loads((shared / "reference/campaign_prompts.json").read_text())["user_turn_with_context"]
    turn = upstream.format(context="A {text}.", prompt="Why?")
    expected = f"<bos><bos><|turn>system\nS<turn|>\n<|turn>user\n{turn}<turn|>\n<|turn>model"
    assert rendered(gemma, Prompt("Why?", "S", "A {text}."), Protocol.CAMPAIGN) == expected
    assert "user\nWhy?<turn|>" in rendered(gemma, Prompt("Why?"), Protocol.CAMPAIGN)


def test_the_router_s_protocol_puts_its_instruction_in_the_user_turn(gemma):
    expected = "<bos><bos><|turn>user\nAnswer with just the answer, nothing else: Why?<turn|>\n<|turn>model"
    assert rendered(gemma, Prompt("Why?"), Protocol.ROUTER) == expected
    with pytest.raises(UserError, match="no system prompt"):
        rendered(gemma, Prompt("Why?", "Be brief."), Protocol.ROUTER)


def test_a_follow_up_keeps_the_earlier_turns_and_the_context_stays_with_the_first(gemma):
    turns = "<|turn>user\nText\n\nWho?<turn|>\n<|turn>assistant\nAda<turn|>\n<|turn>user\nWhy?<turn|>\n"
    assert rendered(gemma, Prompt("Why?", context="Text", history=(("Who?", "Ada"),))) == f"<bos>{turns}<|turn>model"


@pytest.mark.parametrize("context", ["", "A text."])
def test_a_campaign_capture_from_before_the_join_was_recorded_resumes_only_if_it_has_no_context(
    cli, tiny_flags, tmp_path, context
):
    rows = [
        {"prompt": "One?", "context": context, "answer": "1"},
        {"prompt": "Two?", "context": "More.", "answer": "2"},
    ]
    args = "capture", write_jsonl(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl", "--protocol", "campaign"
    cli(*args, "--first", 1, *tiny_flags)
    [trace] = read_jsonl(args[2])
    del trace["capture"][CONTEXT_TURN]
    write_jsonl(args[2], [trace])
    outcome = cli(*args, *tiny_flags)
    if context:
        assert "must not be mixed" in outcome.refusal and read_jsonl(args[2]) == [trace]
    else:
        assert outcome.code == 0 and len(read_jsonl(args[2])) == 2
