"""Tiny random-weight Gemma 4 models of both classes, saved with a byte-level tokenizer and a random lens."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from jspace_explorer.live.engine.lens import Lens

SPECIAL = ["<pad>", "<eos>", "<bos>", "<unk>", "<|turn>", "<turn|>"]
EOS, BOS, END_OF_TURN = 1, 2, 5
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}<|turn>{{ m.role }}\n{{ m.content }}<turn|>\n{% endfor %}<|turn>model\n"
)
WIDTH, N_LAYERS = 32, 6


def tokenizer():
    pieces = [*SPECIAL, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    backend = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, []))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    backend.add_special_tokens(SPECIAL)
    names = {f"{name}_token": f"<{name}>" for name in ("pad", "eos", "bos", "unk")}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=TEMPLATE, **names)


def gemma(kind, vocab_size=262):
    text = {
        "vocab_size": vocab_size,
        "hidden_size": WIDTH,
        "intermediate_size": 64,
        "num_hidden_layers": N_LAYERS,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "head_dim": 16,
        "global_head_dim": 32,
        "sliding_window": 8,
        "final_logit_softcapping": 30.0,
        "layer_types": ["sliding_attention", "full_attention"] * 3,
        # Large enough that the answer depends on the prompt and the softcap bites.
        "initializer_range": 0.5,
    }
    if kind == "e4b":
        own = {"vocab_size_per_layer_input": vocab_size, "hidden_size_per_layer_input": 8, "num_kv_shared_layers": 2}
        config = transformers.Gemma4Config(text_config=text | own)
    else:
        own = {"attention_k_eq_v": True, "num_global_key_value_heads": 1}
        config = transformers.Gemma4UnifiedConfig(text_config=text | own)
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config)
    with torch.no_grad():
        model.get_decoder().norm.weight.normal_(0, 2)
    model.generation_config.eos_token_id = [EOS, END_OF_TURN]
    return model


def save_gemma(folder, kind):
    gemma(kind).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    matrices = {layer: torch.eye(WIDTH) + 0.1 * torch.randn(WIDTH, WIDTH) for layer in range(N_LAYERS - 1)}
    Lens(matrices, 1).save(folder / "lens.pt", {})
    return folder
