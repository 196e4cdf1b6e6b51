#!/usr/bin/env python3
"""Trains a small coin detector on drawn pictures, and writes it as coin-detector.onnx in YOLOv8's format.

Needs PyTorch, torchvision, onnx, Pillow and NumPy: see README.md.
"""
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional
from torchvision import ops

from coin_scenes import SCENE_SIDE, Box, draw_scene

MODEL_PATH = Path(__file__).resolve().parent / "coin-detector.onnx"
INPUT_SIDE = 320
STRIDE = 8
LARGEST_BOX = 128

SEED = 0
SCENE_COUNT = 6000
STEP_COUNT = 4500
BATCH_SIZE = 16


class Block(NamedTuple):
    """A convolution, a batch norm and a ReLU."""
    name: str
    inputs: int
    outputs: int
    kernel: int = 3
    stride: int = 1
    dilation: int = 1


BACKBONE = (Block("stem", 3, 8, stride=2), Block("down4", 8, 16, stride=2), Block("down8", 16, 32, stride=2),
            Block("detail", 32, 32))
# At stride 16, to see the whole of a large coin.
CONTEXT = (Block("down16", 32, 32, stride=2), Block("context", 32, 32), Block("wide_context", 32, 32, dilation=2))
NECK = (Block("neck", 32, 32),)
HEAD_CHANNELS = {"offset": 2, "size": 2, "score": 1}


def make_network() -> nn.ModuleDict:
    network = nn.ModuleDict()
    for block in BACKBONE + CONTEXT + NECK:
        convolution = nn.Conv2d(block.inputs, block.outputs, block.kernel, block.stride,
                                padding=block.kernel // 2 * block.dilation, dilation=block.dilation, bias=False)
        network[block.name] = nn.Sequential(convolution, nn.BatchNorm2d(block.outputs), nn.ReLU(inplace=True))
    for name, channels in HEAD_CHANNELS.items():
        network[name] = nn.Conv2d(NECK[-1].outputs, channels, 1)
    # Most cells are background: starting there keeps their loss from swamping the first steps.
    nn.init.constant_(network["score"].bias, -4)
    return network.to(memory_format=torch.channels_last)


def cell_centres(side: int) -> Tensor:
    """Each cell's x and y in pixels, as [2, rows, columns]."""
    positions = (torch.arange(side // STRIDE) + 0.5) * STRIDE
    return torch.stack(torch.meshgrid(positions, positions, indexing="xy"))


def predict(network: nn.ModuleDict, images: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's box and score logit. to_onnx() writes the same computation."""
    def run(blocks: tuple[Block, ...], features: Tensor) -> Tensor:
        for block in blocks:
            features = network[block.name](features)
        return features

    detail = run(BACKBONE, images)
    features = run(NECK, detail + functional.interpolate(run(CONTEXT, detail), scale_factor=2))
    centres = network["offset"](features) * STRIDE + cell_centres(images.shape[-1])
    sizes = network["size"](features).sigmoid() * LARGEST_BOX
    return torch.cat([centres, sizes], 1), network["score"](features)[:, 0]


def cell_targets(boxes: list[Box]) -> Tensor:
    """For each cell: the offset to its coin's centre, the coin's size, and how strongly the cell should fire."""
    centres = cell_centres(SCENE_SIDE)
    targets = torch.zeros(5, *centres.shape[1:])
    for x, y, width, height in boxes:
        offsets = torch.tensor([x, y])[:, None, None] - centres
        radius, distance = (width + height) / 4, torch.hypot(*offsets)
        # A plateau rather than a peak, so that several cells report each coin.
        strength = (3 * (1 - distance / (0.6 * radius + STRIDE / 2))).clamp(0, 1)
        sizes = torch.tensor([width, height])[:, None, None].expand_as(offsets)
        targets = torch.where(strength > targets[4], torch.cat([offsets, sizes, strength[None]]), targets)
    return targets


def augment(images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """One of the square's eight symmetries, with the colour channels shuffled."""
    mirror, flip, transpose = (torch.rand(3) < 0.5).tolist()
    if mirror:
        images, targets = images.flip(3), targets.flip(3)
        targets[:, 0] *= -1
    if flip:
        images, targets = images.flip(2), targets.flip(2)
        targets[:, 1] *= -1
    if transpose:
        images, targets = images.mT, targets.mT[:, [1, 0, 3, 2, 4]]
    return images[:, torch.randperm(3)].contiguous(memory_format=torch.channels_last), targets


def detection_loss(boxes: Tensor, logits: Tensor, targets: Tensor) -> Tensor:
    strength = targets[:, 4]
    on_coin = strength > 0

    def corners_on_coins(cell_boxes: Tensor) -> Tensor:
        return ops.box_convert(cell_boxes.movedim(1, -1)[on_coin], "cxcywh", "xyxy")

    true_boxes = torch.cat([targets[:, :2] + cell_centres(SCENE_SIDE), targets[:, 2:4]], 1)
    box_errors = ops.generalized_box_iou_loss(corners_on_coins(boxes), corners_on_coins(true_boxes))
    # As in YOLOv8, a better box earns a higher score, so that NMS keeps the best one.
    wanted_scores = strength.clone()
    wanted_scores[on_coin] *= (1 - box_errors.detach() / 2).clamp(min=0)
    score_loss = functional.binary_cross_entropy_with_logits(logits, wanted_scores, reduction="sum")
    return (score_loss + 3 * box_errors.sum()) / on_coin.sum().clamp(min=1)


def train(network: nn.ModuleDict) -> None:
    random = np.random.default_rng(SEED)
    scenes = [draw_scene(random) for _ in range(SCENE_COUNT)]
    all_targets = torch.stack([cell_targets(boxes) for _, boxes in scenes])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, total_steps=STEP_COUNT, pct_start=0.1)
    for step in range(1, STEP_COUNT + 1):
        chosen = random.integers(0, SCENE_COUNT, BATCH_SIZE).tolist()
        pixels = torch.from_numpy(np.stack([scenes[index][0] for index in chosen])).movedim(-1, 1)
        pixels, targets = augment(pixels, all_targets[chosen])
        loss = detection_loss(*predict(network, pixels / 255), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step} of {STEP_COUNT}: loss {loss.item():.3f}", flush=True)


def to_onnx(network: nn.ModuleDict) -> onnx.ModelProto:
    """Builds the graph node by node: PyTorch's exporter would choose the names, and record source paths."""
    nodes, constants = [], []

    def constant(name: str, value: Tensor) -> str:
        constants.append(numpy_helper.from_array(value.detach().contiguous().numpy(), name))
        return name

    def node(operator: str, inputs: list[str], output: str, **attributes: object) -> str:
        nodes.append(helper.make_node(operator, inputs, [output], f"{output}/{operator}", **attributes))
        return output

    def convolve(name: str, layer: nn.Conv2d, source: str) -> str:
        inputs = [source, constant(f"{name}.weight", layer.weight), constant(f"{name}.bias", layer.bias)]
        return node("Conv", inputs, f"{name}_raw", kernel_shape=layer.kernel_size, strides=layer.stride,
                    pads=layer.padding * 2, dilations=layer.dilation)

    def run(blocks: tuple[Block, ...], features: str) -> str:
        for block in blocks:
            convolution, batch_norm, _ = network[block.name].eval()
            folded = nn.utils.fuse_conv_bn_eval(convolution, batch_norm)
            features = node("Relu", [convolve(block.name, folded, features)], block.name)
        return features

    detail = run(BACKBONE, "images")
    doubling = constant("upsample_scales", torch.tensor([1.0, 1.0, 2.0, 2.0]))
    context = node("Resize", [run(CONTEXT, detail), "", doubling], "upsampled_context", mode="nearest",
                   coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    features = run(NECK, node("Add", [detail, context], "merged"))
    heads = {name: convolve(name, network[name], features) for name in HEAD_CHANNELS}
    offsets = node("Mul", [heads["offset"], constant("stride", torch.tensor(float(STRIDE)))], "offsets")
    centres = node("Add", [offsets, constant("cell_centres", cell_centres(INPUT_SIDE)[None])], "centres")
    size_fractions = node("Sigmoid", [heads["size"]], "size_fractions")
    sizes = node("Mul", [size_fractions, constant("largest_box", torch.tensor(float(LARGEST_BOX)))], "sizes")
    scores = node("Sigmoid", [heads["score"]], "scores")
    cells = node("Concat", [centres, sizes, scores], "cells", axis=1)
    output_shape = [1, 5, (INPUT_SIDE // STRIDE) ** 2]
    node("Reshape", [cells, constant("output_shape", torch.tensor(output_shape))], "output0")

    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, INPUT_SIDE, INPUT_SIDE])
    output = helper.make_tensor_value_info("output0", TensorProto.FLOAT, output_shape)
    model = helper.make_model(helper.make_graph(nodes, "coin-detector", [images], [output], constants),
                              opset_imports=[helper.make_opsetid("", 13)], ir_version=7, producer_name="TensorLoupe")
    helper.set_model_props(model, {
        "description": "TensorLoupe's sample coin detector, trained only on drawn discs",
        "task": "detect",
        "stride": str(STRIDE),
        "imgsz": str([INPUT_SIDE, INPUT_SIDE]),
        "names": str({0: "coin"}),
    })
    onnx.checker.check_model(model, full_check=True)
    return model


def main() -> None:
    # The order of sums, and so the weights, would otherwise depend on the number of cores.
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    network = make_network()
    train(network)
    onnx.save(to_onnx(network), MODEL_PATH)


if __name__ == "__main__":
    main()
