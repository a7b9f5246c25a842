"""Tiny random-weight Gemma 4 models of both classes, saved with a byte-level tokenizer and a random lens.

Other families are built the same size, but not saved.
"""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from jspace_explorer.live.torch.lens import Lens

SPECIAL = ["<pad>", "<eos>", "<bos>", "<unk>", "<|turn>", "<turn|>"]
EOS, BOS, END_OF_TURN = 1, 2, 5
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}<|turn>{{ m.role }}\n{{ m.content }}<turn|>\n{% endfor %}<|turn>model\n"
)
WIDTH, N_LAYERS = 32, 6
LINEAR_ATTENTION = {
    "layer_types": ["linear_attention", "full_attention"] * 2,
    **{f"linear_{part}_head_dim": 8 for part in ("key", "value")},
    **{f"linear_num_{part}_heads": 2 for part in ("key", "value")},
}
MAMBA = {"mamba_n_heads": 4, "mamba_d_head": 16, "mamba_d_state": 8, "mamba_chunk_size": 8}
EXPERTS = {
    "num_experts": 2,
    "num_experts_per_tok": 1,
    "moe_intermediate_size": 16,
    "shared_expert_intermediate_size": 16,
}
# What each family needs beyond its sizes, and the logit scales that real models have.
FAMILIES = {
    **{name: {} for name in ("llama", "gpt2", "gpt_neox", "opt", "phi", "mistral", "qwen3", "gemma2", "cohere", "mpt")},
    "granite": {"logits_scaling": 4.0},
    "hyperclovax": {"logits_scaling": 4.0},
    "qwen3_5_text": LINEAR_ATTENTION,
    "qwen3_next": LINEAR_ATTENTION | EXPERTS,
    "granitemoehybrid": MAMBA | {"layer_types": ["mamba", "attention"] * 2, "num_local_experts": 2},
    "falcon_h1": MAMBA | {"mamba_d_ssm": 64, "lm_head_multiplier": 0.25},
}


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


def decoder(family, seed=0, **settings):
    sizes = {"hidden_size": WIDTH, "intermediate_size": 64, "num_hidden_layers": 4, "num_attention_heads": 2}
    common = {"vocab_size": 262, "num_key_value_heads": 2, "pad_token_id": 0, "initializer_range": 0.2}
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(family, **sizes | common | FAMILIES.get(family, {}) | settings)
    return transformers.AutoModelForCausalLM.from_config(config)


def save_gemma(folder, kind):
    gemma(kind).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    matrices = {layer: torch.eye(WIDTH) + 0.1 * torch.randn(WIDTH, WIDTH) for layer in range(N_LAYERS - 1)}
    Lens(matrices, 1).save(folder / "lens.pt", {})
    return folder
