"""DETR (Carion et al., 2020) as an ONNX graph, laid out over its published weights.

This spares users PyTorch, which would serve only to export the graph once.
"""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from banksman.core.geometry.arrays import Floats

_WIDTH, _HEADS = 256, 8
_RESNET = "model.backbone.conv_encoder.model"
_STRIDE = 32


def build_graph(weights: Mapping[str, Floats]) -> onnx.ModelProto:
    """From `pixels` [1, 3, H, W] and `places` [cells, 256] to `chances` and `boxes`.

    Each has a row for each of 100 queries. A box is centre and size, as shares of the picture.
    """
    graph = _Graph(weights)
    features = graph.convolution(_backbone(graph), "model.input_projection")
    cells = graph.node("Transpose", graph.reshape(features, _WIDTH, -1))
    found = _decoder(graph, _encoder(graph, cells))
    boxes = found
    for layer in range(2):
        boxes = graph.node("Relu", graph.linear(boxes, f"bbox_predictor.layers.{layer}"))
    graph.node("Sigmoid", graph.linear(boxes, "bbox_predictor.layers.2"), output="boxes")
    graph.node("Softmax", graph.linear(found, "class_labels_classifier"), output="chances")
    return graph.model(
        inputs={"pixels": [1, 3, "height", "width"], "places": ["cells", _WIDTH]},
        outputs={"chances": ["queries", "classes"], "boxes": ["queries", 4]},
    )


def place_codes(height_px: int, width_px: int) -> Floats:
    """The sines and cosines that tell the transformer where each cell of the picture is."""
    rows, columns = -(-height_px // _STRIDE), -(-width_px // _STRIDE)
    shares = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    angles = 2 * np.pi * shares[..., None] / 10_000 ** np.linspace(0, 1, _WIDTH // 4, False)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, _WIDTH).astype(np.float32)


class _Graph:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._names = map("v{}".format, count())

    def node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Inputs are earlier nodes' outputs, by name, or arrays."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = output or next(self._names)
        self._nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def constant(self, array: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(array), next(self._names)))
        return self._constants[-1].name

    def parameters(self, layer: str) -> tuple[Floats, Floats]:
        return self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]

    def reshape(self, value: str, *shape: int) -> str:
        return self.node("Reshape", value, np.array(shape, np.int64))

    def linear(self, value: str, layer: str) -> str:
        weight, bias = self.parameters(layer)
        return self.node("Add", self.node("MatMul", value, weight.T), bias)

    def convolution(self, value: str, layer: str) -> str:
        return self.node("Conv", value, *self.parameters(layer))

    def normed_convolution(self, value: str, layer: str, norm: str, stride: int = 1) -> str:
        """The batch norm is frozen, so it folds into the kernel."""
        gain, bias = self.parameters(norm)
        gain = gain / np.sqrt(self.weights[f"{norm}.running_var"] + 1e-5)
        kernel = self.weights[f"{layer}.weight"] * gain[:, None, None, None]
        bias = bias - gain * self.weights[f"{norm}.running_mean"]
        pads = [kernel.shape[-1] // 2] * 4
        return self.node("Conv", value, kernel, bias, strides=[stride] * 2, pads=pads)

    def add_and_norm(self, value: str, change: str, layer: str) -> str:
        total = self.node("Add", value, change)
        return self.node("LayerNormalization", total, *self.parameters(f"{layer}_layer_norm"))

    def model(
        self, inputs: dict[str, list[int | str]], outputs: dict[str, list[int | str]]
    ) -> onnx.ModelProto:
        ins, outs = (
            [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in ends.items()]
            for ends in (inputs, outputs)
        )
        graph = helper.make_graph(self._nodes, "detr", ins, outs, self._constants)
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])


def _backbone(graph: _Graph) -> str:
    value = graph.normed_convolution("pixels", f"{_RESNET}.conv1", f"{_RESNET}.bn1", stride=2)
    value = graph.node("Relu", value)
    value = graph.node("MaxPool", value, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate([3, 4, 6, 3], 1):
        for number in range(blocks):
            stride = 2 if stage > 1 and number == 0 else 1
            value = _bottleneck(graph, value, f"{_RESNET}.layer{stage}.{number}", stride)
    return value


def _bottleneck(graph: _Graph, value: str, block: str, stride: int) -> str:
    change = value
    for step in (1, 2, 3):
        change = graph.normed_convolution(
            change, f"{block}.conv{step}", f"{block}.bn{step}", stride if step == 2 else 1
        )
        change = graph.node("Relu", change) if step < 3 else change
    if f"{block}.downsample.0.weight" in graph.weights:
        value = graph.normed_convolution(
            value, f"{block}.downsample.0", f"{block}.downsample.1", stride
        )
    return graph.node("Relu", graph.node("Add", value, change))


def _encoder(graph: _Graph, cells: str) -> str:
    for layer in map("model.encoder.layers.{}".format, range(6)):
        placed = graph.node("Add", cells, "places")
        cells = _attend(graph, f"{layer}.self_attn", cells, placed, placed, cells)
        cells = _feed_forward(graph, layer, cells)
    return cells


def _decoder(graph: _Graph, cells: str) -> str:
    queries = graph.weights["model.query_position_embeddings.weight"]
    found, placed = graph.constant(np.zeros_like(queries)), graph.node("Add", cells, "places")
    for layer in map("model.decoder.layers.{}".format, range(6)):
        asking = graph.node("Add", found, queries)
        found = _attend(graph, f"{layer}.self_attn", found, asking, asking, found)
        asking = graph.node("Add", found, queries)
        found = _attend(graph, f"{layer}.encoder_attn", found, asking, placed, cells)
        found = _feed_forward(graph, layer, found)
    return graph.node("LayerNormalization", found, *graph.parameters("model.decoder.layernorm"))


def _attend(graph: _Graph, layer: str, state: str, queries: str, keys: str, values: str) -> str:
    def heads(value: str, role: str, order: list[int]) -> str:
        projected = graph.linear(value, f"{layer}.{role}_proj")
        split = graph.reshape(projected, -1, _HEADS, _WIDTH // _HEADS)
        return graph.node("Transpose", split, perm=order)

    scaled = graph.node("Mul", heads(queries, "q", [1, 0, 2]), np.float32(_HEADS / _WIDTH) ** 0.5)
    attention = graph.node("Softmax", graph.node("MatMul", scaled, heads(keys, "k", [1, 2, 0])))
    mixed = graph.node("MatMul", attention, heads(values, "v", [1, 0, 2]))
    joined = graph.reshape(graph.node("Transpose", mixed, perm=[1, 0, 2]), -1, _WIDTH)
    return graph.add_and_norm(state, graph.linear(joined, f"{layer}.out_proj"), layer)


def _feed_forward(graph: _Graph, layer: str, state: str) -> str:
    hidden = graph.node("Relu", graph.linear(state, f"{layer}.fc1"))
    return graph.add_and_norm(state, graph.linear(hidden, f"{layer}.fc2"), f"{layer}.final")
