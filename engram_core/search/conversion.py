"""Turns a BERT model in safetensors into a quantised ONNX file, which is a quarter the size and runs faster.

The result takes one text at a time, without padding. It gives a classifier's scores, or else a vector for
each token. Operators named com.microsoft are ONNX Runtime's own.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors import safe_open

_OPERATOR_SETS = {"": 17, "com.microsoft": 1}
_FILE_FORMAT = 8  # the one that goes with those sets; a newer one would need a newer ONNX Runtime
_LARGEST_IN_A_TABLE = 127
_LARGEST_IN_A_PRODUCT = 63  # with all eight bits, sums overflow on an x86 processor that lacks VNNI


def is_supported(config_file: Path) -> bool:
    config = json.loads(config_file.read_text("utf-8"))
    positions = config.get("position_embedding_type", "absolute")
    return (config.get("model_type"), config.get("hidden_act"), positions) == ("bert", "gelu", "absolute")


def to_onnx(config_file: Path, weights_file: Path) -> bytes:
    config = json.loads(config_file.read_text("utf-8"))
    with safe_open(weights_file, framework="numpy") as weights:
        graph = _Graph(config, weights)
        output = graph.embeddings()
        for layer in range(config["num_hidden_layers"]):
            output = graph.layer(output, f"encoder.layer.{layer}")
        if graph.has("classifier.weight"):
            output = graph.classifier(output)
    return graph.serialised(output)


class _Graph:
    """Collects a model's steps. Each method takes the names of its inputs, and returns that of its output."""

    def __init__(self, config: dict[str, Any], weights: Any) -> None:
        self._config = config
        self._weights = weights
        self._stored_names = {name.removeprefix("bert."): name for name in weights.keys()}  # noqa: SIM118
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def has(self, weight: str) -> bool:
        return weight in self._stored_names

    def embeddings(self) -> str:
        words = self._look_up("embeddings.word_embeddings", "input_ids")
        types = self._step("Gather", self._copy("embeddings.token_type_embeddings.weight"), "token_type_ids")
        all_positions = self._copy("embeddings.position_embeddings.weight")
        length = self._step("Shape", "input_ids", start=1)
        positions = self._step("Slice", all_positions, self._constant(np.zeros(1, np.int64)), length)
        return self._normalised_sum(words, self._step("Add", types, positions), "embeddings.LayerNorm")

    def layer(self, tokens: str, name: str) -> str:
        views = [self._dense(tokens, f"{name}.attention.self.{view}") for view in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self._step("com.microsoft.MultiHeadAttention", *views, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        tokens = self._normalised_sum(tokens, attended, f"{name}.attention.output.LayerNorm")

        widened = self._step("com.microsoft.Gelu", self._dense(tokens, f"{name}.intermediate.dense"))
        narrowed = self._dense(widened, f"{name}.output.dense")
        return self._normalised_sum(tokens, narrowed, f"{name}.output.LayerNorm")

    def classifier(self, tokens: str) -> str:
        first_token = self._step("Gather", tokens, self._constant(np.zeros((), np.int64)), axis=1)
        pooled = self._step("Tanh", self._dense(first_token, "pooler.dense"))
        return self._dense(pooled, "classifier")

    def serialised(self, output: str) -> bytes:
        describe = onnx.helper.make_tensor_value_info
        inputs = [
            describe(name, onnx.TensorProto.INT64, [1, "n"]) for name in ("input_ids", "token_type_ids")
        ]
        outputs = [describe(output, onnx.TensorProto.FLOAT, None)]
        graph = onnx.helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        operator_sets = [onnx.helper.make_opsetid(*pair) for pair in _OPERATOR_SETS.items()]
        model = onnx.helper.make_model(graph, opset_imports=operator_sets, ir_version=_FILE_FORMAT)
        return bytes(model.SerializeToString())

    def _look_up(self, table: str, ids: str) -> str:
        rows, scales = _quantised(self._read(f"{table}.weight"), _LARGEST_IN_A_TABLE)
        found = self._step("Cast", self._step("Gather", self._constant(rows), ids), to=onnx.TensorProto.FLOAT)
        return self._step("Mul", found, self._step("Gather", self._constant(scales), ids))

    def _dense(self, values: str, name: str) -> str:
        rows, scales = _quantised(self._read(f"{name}.weight"), _LARGEST_IN_A_PRODUCT)
        no_zero_point = ""
        inputs = [self._constant(rows.T), self._constant(scales.ravel()), no_zero_point]
        return self._step("com.microsoft.DynamicQuantizeMatMul", values, *inputs, self._copy(f"{name}.bias"))

    def _normalised_sum(self, first: str, second: str, name: str) -> str:
        total = self._step("Add", first, second)
        scale_and_bias = [self._copy(f"{name}.weight"), self._copy(f"{name}.bias")]
        return self._step(
            "LayerNormalization", total, *scale_and_bias, epsilon=self._config["layer_norm_eps"]
        )

    def _step(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"step{len(self._nodes)}"
        domain, _, name = operator.rpartition(".")
        self._nodes.append(onnx.helper.make_node(name, inputs, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(value, name))
        return name

    def _copy(self, weight: str) -> str:
        return self._constant(self._read(weight))

    def _read(self, weight: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(self._stored_names[weight]), dtype=np.float32)


def _quantised(matrix: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Returns the matrix in whole numbers, and for each row the scale that restores it."""
    scales = np.abs(matrix).max(axis=1, keepdims=True) / largest
    scales[scales == 0] = 1
    return np.round(matrix / scales).astype(np.int8), scales
