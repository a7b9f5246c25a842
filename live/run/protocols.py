"""How a prompt is put to a model. A published detector applies only under the protocol of its training data.

The user turns are solarkyle/jspace's (MIT), and must match it to the letter.
"""

from enum import StrEnum

from ...explorer.errors import UserError

DEFAULT_NEW_TOKENS, MAX_NEW_TOKENS = 32, 256
CAMPAIGN_NEW_TOKENS = 96


class Protocol(StrEnum):
    """`campaign` is the frozen classifiers', and `router` the published E4B router's."""

    STANDARD = "standard"
    CAMPAIGN = "campaign"
    ROUTER = "router"

    @property
    def doubles_bos(self) -> bool:
        """Upstream's tokenizer added a BOS token to the one that Gemma's chat template writes."""
        return self is not Protocol.STANDARD

    @property
    def keeps_end(self) -> bool:
        """Whether the token that ends the turn counts as part of the answer."""
        return self is Protocol.CAMPAIGN

    def user_turn(self, question: str, context: str) -> str:
        """What the model is shown for a question and its context, which may be empty."""
        if self is Protocol.ROUTER:
            return f"Answer with just the answer, nothing else: {question}"
        if not context:
            return question
        return (
            f"Context:\n{context}\n\nQuestion: {question}" if self is Protocol.CAMPAIGN else f"{context}\n\n{question}"
        )

    def new_tokens(self, wanted: int | None, default: int = DEFAULT_NEW_TOKENS) -> int:
        """The most tokens to generate."""
        if self is Protocol.CAMPAIGN and wanted not in (None, CAMPAIGN_NEW_TOKENS):
            raise UserError(f"The campaign's protocol fixes {CAMPAIGN_NEW_TOKENS} new tokens. Leave that setting out.")
        if wanted is not None and not (isinstance(wanted, int) and 0 <= wanted <= MAX_NEW_TOKENS):
            raise UserError(f"The number of new tokens must be from 0 to {MAX_NEW_TOKENS}.")
        return CAMPAIGN_NEW_TOKENS if self is Protocol.CAMPAIGN else default if wanted is None else wanted
