"""The ONNX graphs of a Llama-style model and its lenses, which engine.js runs.

The model's graphs hold no weights. Each weight is external data under its name in the model's own safetensors file,
which the page widens from bf16 to fp32. So no converted model needs a host, and the numbers are the server's.
One graph serves every block, so the page holds only one block's weights twice while it loads.
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from ...explorer.errors import UserError
from .shapes import Architecture

FLOAT, INT32, INT64 = TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64
# The attention operator is onnxruntime's own.
CONTRIB = "com.microsoft"
# The settings of a model's config.json that the graphs take for granted.
REQUIRED_SETTINGS = {"model_type": "llama", "hidden_act": "silu", "tie_word_embeddings": True}
UNSUPPORTED_SETTINGS = ("attention_bias", "mlp_bias", "rope_scaling", "rope_parameters", "rope_interleaved")


def architecture_of(config: Mapping[str, Any]) -> Architecture:
    """Read a model's config.json. Raises UserError for a model that these graphs would compute wrongly."""
    unknown = [name for name, value in REQUIRED_SETTINGS.items() if config.get(name) != value]
    unknown += [name for name in UNSUPPORTED_SETTINGS if config.get(name)]
    if unknown:
        raise UserError(f"the browser runs only plain Llama models, and this one has another {unknown[0]}")
    return {
        "n_layers": config["num_hidden_layers"],
        "width": config["hidden_size"],
        "mlp_width": config["intermediate_size"],
        "n_heads": config["num_attention_heads"],
        "n_kv_heads": config["num_key_value_heads"],
        "head_width": config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"],
        "vocab_size": config["vocab_size"],
        "rope_theta": config["rope_theta"],
        "norm_epsilon": config["rms_norm_eps"],
    }


class _Graph:
    """A graph being built. Each method that adds a value returns that value's name."""

    def __init__(self) -> None:
        self._inputs: list[ValueInfoProto] = []
        self._tensors: list[TensorProto] = []
        self._nodes: list[NodeProto] = []

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, values: NDArray[Any]) -> str:
        self._tensors.append(numpy_helper.from_array(values, f"constant{len(self._tensors)}"))
        return self._tensors[-1].name

    def axis(self, index: int) -> str:
        return self.constant(np.array([index], np.int64))

    def weight(self, name: str, *shape: int) -> str:
        tensor = TensorProto(name=f"{name}.weight", dims=shape, data_type=FLOAT, data_location=TensorProto.EXTERNAL)
        tensor.external_data.add(key="location", value=tensor.name)
        tensor.external_data.add(key="length", value=str(4 * prod(shape)))
        self._tensors.append(tensor)
        return tensor.name

    def ops(self, kind: str, *inputs: str, n_outputs: int, **attributes: Any) -> list[str]:
        outputs = [f"{kind}{len(self._nodes)}_{i}" for i in range(n_outputs)]
        self._nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(kind, *inputs, n_outputs=1, **attributes)[0]

    def linear(self, x: str, name: str, n_in: int, n_out: int) -> str:
        return self.op("Gemm", x, self.weight(name, n_out, n_in), transB=1)

    def rms_norm(self, x: str, name: str, model: Architecture) -> str:
        gain = self.weight(name, model["width"])
        return self.op("SimplifiedLayerNormalization", x, gain, axis=-1, epsilon=model["norm_epsilon"])

    def file(self, **outputs: str) -> bytes:
        """The finished graph, with these values as its outputs."""
        named = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        results = [ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph([*self._nodes, *named], "graph", self._inputs, results, self._tensors)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())


def block_graph(model: Architecture, max_tokens: int) -> bytes:
    """One block. New tokens' residuals [n, width] and the earlier tokens' keys and values go in, and come out."""
    graph, width, head_width = _Graph(), model["width"], model["head_width"]
    x = graph.input("residuals", FLOAT, ["n", width])
    cache_shape: list[int | str] = [1, model["n_kv_heads"], "n_earlier", head_width]
    cache = graph.input("keys", FLOAT, cache_shape), graph.input("values", FLOAT, cache_shape)
    lengths = graph.input("last_position", INT32, [1]), graph.input("n_tokens", INT32, [])
    angles = np.outer(np.arange(max_tokens), model["rope_theta"] ** (-np.arange(0, head_width, 2) / head_width))
    rotary = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    normed, batch_axis = graph.rms_norm(x, "input_layernorm", model), graph.axis(0)
    n_heads = {"q": model["n_heads"], "k": model["n_kv_heads"], "v": model["n_kv_heads"]}
    projected = [graph.linear(normed, f"self_attn.{name}_proj", width, n * head_width) for name, n in n_heads.items()]
    attended, keys, values = graph.ops(
        "GroupQueryAttention",
        *(graph.op("Unsqueeze", one, batch_axis) for one in projected),
        *cache,
        *lengths,
        *rotary,
        n_outputs=3,
        domain=CONTRIB,
        num_heads=model["n_heads"],
        kv_num_heads=model["n_kv_heads"],
        do_rotary=1,
    )
    attended = graph.op("Squeeze", attended, batch_axis)
    x = graph.op("Add", x, graph.linear(attended, "self_attn.o_proj", model["n_heads"] * head_width, width))

    normed = graph.rms_norm(x, "post_attention_layernorm", model)
    gate, up = (graph.linear(normed, f"mlp.{name}_proj", width, model["mlp_width"]) for name in ("gate", "up"))
    gated = graph.op("Mul", graph.op("Mul", gate, graph.op("Sigmoid", gate)), up)
    x = graph.op("Add", x, graph.linear(gated, "mlp.down_proj", model["mlp_width"], width))
    return graph.file(new_residuals=x, new_keys=keys, new_values=values)


def head_graph(model: Architecture) -> bytes:
    """The final norm and the head. Rows [n, width] go in, and only their summary comes out.

    `ranked` holds groups of token ids for each row, and a group's rank is that of its likeliest token.
    `ranked_log_p` has the log probability of every token in those groups.
    `not_words` is 0 for a word-like token and -inf for any other.
    """
    graph, vocab_size = _Graph(), model["vocab_size"]
    rows, top_k = graph.input("rows", FLOAT, ["n", model["width"]]), graph.input("top_k", INT64, [1])
    ranked = graph.input("ranked", INT32, ["n", "n_groups", "group_size"])
    not_words, last = graph.input("not_words", FLOAT, [vocab_size]), graph.axis(-1)

    logits = graph.linear(graph.rms_norm(rows, "norm", model), "embed_tokens", model["width"], vocab_size)
    log_p = graph.op("LogSoftmax", logits)
    entropy = graph.op("Neg", graph.op("ReduceSum", graph.op("Mul", graph.op("Exp", log_p), log_p), last))
    top_log_p, top_ids = graph.ops("TopK", log_p, top_k, n_outputs=2)
    word_log_p, word_ids = graph.ops("TopK", graph.op("Add", log_p, not_words), top_k, n_outputs=2)

    gathered = graph.op("GatherElements", logits, graph.op("Flatten", ranked), axis=1)
    thresholds = graph.op("ReduceMax", graph.op("Reshape", gathered, graph.op("Shape", ranked)), last)
    is_larger = graph.op("Greater", graph.op("Unsqueeze", logits, graph.axis(1)), thresholds)
    ranks = graph.op("ReduceSum", graph.op("Cast", is_larger, to=FLOAT), last)
    ranked_log_p = graph.op("GatherElements", log_p, graph.op("Flatten", ranked), axis=1)
    tops = {"top_ids": top_ids, "top_log_p": top_log_p, "word_ids": word_ids, "word_log_p": word_log_p}
    return graph.file(entropy=entropy, **tops, ranks=ranks, ranked_log_p=ranked_log_p)


def lens_graph(model: Architecture, jacobians: Sequence[NDArray[np.float16]]) -> bytes:
    """A lens, with its matrices. Residuals [n_layers, n, width] go in, and come out in the last block's basis."""
    n_layers, width = model["n_layers"], model["width"]
    matrices = np.stack([*(matrix.T for matrix in jacobians), np.eye(width, dtype=np.float16)])
    graph = _Graph()
    residuals = graph.input("residuals", FLOAT, [n_layers, "n", width])
    return graph.file(moved=graph.op("MatMul", residuals, graph.op("Cast", graph.constant(matrices), to=FLOAT)))
