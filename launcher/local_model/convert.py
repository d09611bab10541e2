"""Writes a model as an ONNX graph with 8-bit weights, without PyTorch.

The graph takes new tokens' `embeddings`, the `length` of the whole text, and each layer's attention cache, which
it extends in place. It returns `logits` for the positions from `first` on.
"""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from launcher.local_model.architecture import Architecture
from launcher.local_model.engine import DATA, EMBEDDINGS, GRAPH, cache_names
from launcher.local_model.weights import Weights, quantise

_ALIGNMENT = 65_536
"""A tensor that starts at a multiple of this can be mapped into memory."""
_MICROSOFT = "com.microsoft"
_INT8_ARITHMETIC = 4


def convert(weights: Weights, shape: Architecture, target: Path) -> None:
    np.save(target / EMBEDDINGS, weights["model.embed_tokens.weight"].astype(np.float16))
    with (target / DATA).open("wb") as data:
        graph = _Graph(weights, shape, data).build()
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_MICROSOFT, 1)]
    model = helper.make_model(graph, ir_version=10, opset_imports=opsets)
    (target / GRAPH).write_bytes(model.SerializeToString())


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Weights, shape: Architecture, data: BinaryIO) -> None:
        self._weights, self._shape, self._data = weights, shape, data
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: list[TensorProto] = []
        angles = np.outer(np.arange(shape.context), shape.frequencies)
        self._rotation = [self._store(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def build(self) -> onnx.GraphProto:
        shape, hidden = self._shape, "embeddings"
        for layer in range(len(shape.rotary_layers)):
            hidden = self._node("Add", hidden, self._attention(hidden, layer))
            hidden = self._node("Add", hidden, self._feed_forward(hidden, f"model.layers.{layer}"))
        hidden = self._node("Slice", hidden, "first", self._integers(shape.context), self._integers(1))
        head = "lm_head" if "lm_head.weight" in self._weights else "model.embed_tokens"
        self._linear(self._norm(hidden, "model.norm"), head)
        self._nodes[-1].output[0] = "logits"

        value = helper.make_tensor_value_info
        inputs = [
            value("embeddings", TensorProto.FLOAT, [1, "tokens", shape.width]),
            value("last_position", TensorProto.INT32, [1]),
            value("length", TensorProto.INT32, []),
            value("first", TensorProto.INT64, [1]),
        ]
        outputs = [value("logits", TensorProto.FLOAT, [1, "kept", "vocabulary"])]
        for layer in range(len(shape.rotary_layers)):
            for past, present in cache_names(layer).items():
                inputs.append(value(past, TensorProto.FLOAT, [1, shape.cache_heads, "past", shape.head_size]))
                outputs.append(
                    value(present, TensorProto.FLOAT, [1, shape.cache_heads, "all", shape.head_size])
                )
        return helper.make_graph(self._nodes, "model", inputs, outputs, self._tensors)

    def _attention(self, hidden: str, layer: int) -> str:
        shape, name = self._shape, f"model.layers.{layer}"
        hidden = self._norm(hidden, f"{name}.input_layernorm")
        projections = [self._projection(hidden, f"{name}.self_attn.{part}") for part in "qkv"]
        rotary, cache = shape.rotary_layers[layer], cache_names(layer)
        attended = self._node(
            "GroupQueryAttention",
            *projections,
            *cache,
            "last_position",
            "length",
            *(self._rotation if rotary else ()),
            domain=_MICROSOFT,
            num_heads=shape.heads,
            kv_num_heads=shape.cache_heads,
            do_rotary=int(rotary),
        )
        self._nodes[-1].output.extend(cache.values())
        return self._linear(attended, f"{name}.self_attn.o_proj")

    def _projection(self, hidden: str, name: str) -> str:
        projected = self._linear(hidden, f"{name}_proj")
        if f"{name}_norm.weight" not in self._weights:
            return projected
        by_head = self._node("Reshape", projected, self._integers(0, 0, -1, self._shape.head_size))
        return self._node("Reshape", self._norm(by_head, f"{name}_norm"), self._integers(0, 0, -1))

    def _feed_forward(self, hidden: str, name: str) -> str:
        hidden = self._norm(hidden, f"{name}.post_attention_layernorm")
        gate = self._linear(hidden, f"{name}.mlp.gate_proj")
        gate = self._node("Mul", gate, self._node("Sigmoid", gate))
        gated = self._node("Mul", gate, self._linear(hidden, f"{name}.mlp.up_proj"))
        return self._linear(gated, f"{name}.mlp.down_proj")

    def _norm(self, hidden: str, name: str) -> str:
        scale = self._store(self._weights[f"{name}.weight"].astype(np.float32))
        return self._node("SimplifiedLayerNormalization", hidden, scale, axis=-1, epsilon=self._shape.epsilon)

    def _linear(self, hidden: str, name: str) -> str:
        values, scales = quantise(self._weights[f"{name}.weight"])
        rows, blocks, block_size = values.shape
        product = self._node(
            "MatMulNBits",
            hidden,
            self._store(values),
            self._store(scales),
            domain=_MICROSOFT,
            K=blocks * block_size,
            N=rows,
            bits=8,
            block_size=block_size,
            accuracy_level=_INT8_ARITHMETIC,
        )
        if f"{name}.bias" not in self._weights:
            return product
        return self._node("Add", product, self._store(self._weights[f"{name}.bias"].astype(np.float32)))

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        result = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [result], result, **attributes))
        return result

    def _integers(self, *values: int) -> str:
        self._tensors.append(numpy_helper.from_array(np.array(values, np.int64), f"t{len(self._tensors)}"))
        return self._tensors[-1].name

    def _store(self, array: NDArray[Any]) -> str:
        """Append a tensor to the data file."""
        offset = self._data.seek(-self._data.tell() % _ALIGNMENT, 1)
        self._data.write(array.data)
        tensor = TensorProto(
            name=f"t{len(self._tensors)}",
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            dims=array.shape,
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in {"location": DATA, "offset": offset, "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self._tensors.append(tensor)
        return tensor.name
