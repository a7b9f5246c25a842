"""A given answer as a pass of its own. The model runs over it once, and the steps then hand out its tokens in turn."""

from contextlib import ExitStack

from ...explorer.readouts.schema import GivenAnswer
from .engine import Engine, Pass
from .protocols import MAX_NEW_TOKENS
from .request import Request
from .responses import could_become, may_spell_otherwise, response_ids
from .tokens import stop_ids_for

# Stands for the end of a given answer, where the protocol does not count the token that ends the turn.
END = -1


class Replay:
    """A pass that has run over a given answer. `step` stands in for the pass's own, and `n_steps` end the run."""

    def __init__(self, model_pass: Pass, steps: list[tuple[int, float]], given: GivenAnswer) -> None:
        self.model_pass, self.given, self.n_steps = model_pass, given, len(steps)
        self._steps = iter(steps)

    async def step(self) -> tuple[int, float]:
        return next(self._steps)


async def _own_spelling(
    engine: Engine, prompt: list[int], text: str, n_new: int, stop_ids: frozenset[int]
) -> list[int] | None:
    """The tokens of the greedy answer, if it has this text. Generating ends as soon as it cannot."""
    vocabulary, ids = engine.model.vocabulary, list[int]()
    with engine.start(prompt) as model_pass:
        while len(ids) < n_new and could_become(vocabulary, ids, text):
            token, _ = await model_pass.step()
            if token in stop_ids:
                break
            ids.append(token)
    return ids if vocabulary.answer_text(ids) == text else None


async def replay(engine: Engine, passes: ExitStack, request: Request, prompt: list[int], response: str) -> Replay:
    """Run the model over the prompt and its given answer. `passes` keeps that pass open."""
    model, stop_ids = engine.model, stop_ids_for(engine.model, raw=request.prompt.raw)

    async def read(ids: list[int]) -> tuple[Pass, list[float], list[int]]:
        model_pass = passes.enter_context(engine.start(prompt + ids))
        after_the_last, _ = await model_pass.step()
        logprobs, likeliest = await model_pass.logprobs(range(len(prompt) - 1, len(prompt) + len(ids) - 1), ids)
        return model_pass, logprobs, [*likeliest, after_the_last]

    ids = response_ids(model, prompt, response, MAX_NEW_TOKENS)
    model_pass, logprobs, likeliest = await read(ids)
    if may_spell_otherwise(model.vocabulary, ids, likeliest, stop_ids):
        own = await _own_spelling(engine, prompt, model.vocabulary.answer_text(ids), request.n_new, stop_ids)
        if own and own != ids:
            ids = own
            model_pass, logprobs, likeliest = await read(ids)

    steps, is_greedy = list(zip(ids, logprobs, strict=True)), ids == likeliest[:-1]
    # The model's own answer has no end if it fills the limit, just as when it is generated.
    is_cut_off = is_greedy and len(ids) == request.n_new
    if not is_cut_off and request.protocol.keeps_end:
        ends = sorted(model.stop_ids)
        of_ends, _ = await model_pass.logprobs([len(prompt) + len(ids) - 1] * len(ends), ends)
        steps.append(max(zip(ends, of_ends, strict=True), key=lambda step: step[1]))
    elif not is_cut_off:
        steps.append((END, 0.0))
    is_own = is_cut_off or (is_greedy and likeliest[-1] in stop_ids)
    return Replay(model_pass, steps, {"logprobs": [round(logprob, 4) for logprob in logprobs], "is_own": is_own})
