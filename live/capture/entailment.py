"""Equal meaning as entailment in both directions (Kuhn et al. 2023), judged by a natural-language-inference model."""

from typing import Any

import httpx2
import torch
import transformers

from ...explorer.errors import UserError, first_line
from ..torch.devices import best_device
from .questions import Question
from .samples import Equality

# The length that such models are trained on. A longer pair loses the start of its question, never its answer.
MAX_PAIR_TOKENS = 512


class EntailmentEquality(Equality):
    """Two answers are equal if, with the question put before each, the model finds that each entails the other."""

    def __init__(self, name: str) -> None:
        """Load a Hugging Face classifier by id or folder. Raises UserError unless one of its labels is entailment."""
        self.name = name
        try:
            labels = transformers.AutoConfig.from_pretrained(name).id2label or {}
            matching = [index for index, label in labels.items() if label.casefold() == "entailment"]
            if not matching:
                raise UserError("none of its labels is 'entailment'")
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, truncation_side="left")
            model: Any = transformers.AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
        except (OSError, ValueError, httpx2.HTTPError) as error:
            raise UserError(
                f"Could not load the entailment model {name} ({first_line(error)}). "
                "Check the network, and name one such as cross-encoder/nli-deberta-v3-small."
            ) from error
        self.model, self.entailment_label = model.to(best_device()).eval(), int(matching[0])

    def holds(self, question: Question, first: str, second: str) -> bool:
        first, second = (f"{question.record['prompt']} {answer}" for answer in (first, second))
        return self._entails(first, second) and self._entails(second, first)

    @torch.inference_mode()
    def _entails(self, premise: str, hypothesis: str) -> bool:
        self.n_passes += 1
        inputs = self.tokenizer(premise, hypothesis, truncation=True, max_length=MAX_PAIR_TOKENS, return_tensors="pt")
        return int(self.model(**inputs.to(self.model.device)).logits.argmax()) == self.entailment_label
