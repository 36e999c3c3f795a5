"""Small PyTorch networks of the kinds that people export, each with an example input."""

import torch
import torchvision
from torch import nn
from torchvision.models.detection import faster_rcnn, ssd
from torchvision.models.detection.anchor_utils import AnchorGenerator, DefaultBoxGenerator


def block(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def calibrated(network: nn.Module, image: torch.Tensor) -> nn.Module:
    """Gives batch normalisation real statistics; without them the activations fade to nothing."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network.train()(torch.rand(8, *image.shape[1:]))
    return network


def mobilenet_v3():
    network = torchvision.models.mobilenet_v3_small(num_classes=10, width_mult=0.5)
    image = torch.rand(1, 3, 64, 64)
    return calibrated(network, image), image


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList([block(3, 4), block(4, 8), block(8, 16)])
        self.transposed = nn.ConvTranspose2d(16, 8, 2, 2)
        self.up = nn.ModuleList([block(16, 4), block(8, 4)])
        self.head = nn.Conv2d(4, 2, 1)

    def forward(self, image):
        fine = self.down[0](image)
        middle = self.down[1](nn.functional.max_pool2d(fine, 2))
        x = self.down[2](nn.functional.max_pool2d(middle, 2))
        x = self.up[0](torch.cat([self.transposed(x), middle], 1))
        x = nn.functional.interpolate(x, size=fine.shape[2:], mode="bilinear")
        return self.head(self.up[1](torch.cat([x, fine], 1))).softmax(1)


def unet():
    image = torch.rand(1, 3, 32, 32)
    return calibrated(UNet(), image), image


def at_most(count, limit: int):
    """min(), in the form that each exporter can follow."""
    if torch.is_tensor(count):
        return count.clamp(max=limit)
    least = torch.sym_min(count, limit)
    torch._check(least > 0)  # batched_nms asks, and torch.export cannot branch.
    return least


class Detector(nn.Module):
    """One box for each cell of a grid, then a score threshold, top-k and NMS by class."""

    CLASSES, STRIDE = 3, 4

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(block(3, 8, 2), block(8, 8, 2), nn.Conv2d(8, 4 + self.CLASSES, 1))

    def forward(self, image):
        maps = self.body(image)[0]
        rows, columns = torch.meshgrid(*map(torch.arange, maps.shape[1:]), indexing="ij")
        cells = maps.flatten(1).T
        centres = (torch.stack([columns, rows], -1).reshape(-1, 2) + cells[:, :2]) * self.STRIDE
        reach = cells[:, 2:4].exp() * 2 * self.STRIDE
        boxes = torch.cat([centres - reach, centres + reach], 1).clamp(0, image.shape[-1])
        scores = cells[:, 4:].sigmoid()

        cell, labels = torch.where(scores > 0.55)
        scores = scores[cell, labels]
        scores, best = scores.topk(at_most(scores.shape[0], 100))
        boxes, labels = boxes[cell[best]], labels[best]
        kept = torchvision.ops.batched_nms(boxes, scores, labels, 0.45)[:30]
        return boxes[kept], scores[kept], labels[kept]


def detector():
    network, image = Detector(), torch.rand(1, 3, 48, 48)
    calibrated(network.body, image)
    return network, image


class FirstImage(nn.Module):
    """One of torchvision's detectors, with all its pre- and post-processing."""

    def __init__(self, detector):
        super().__init__()
        self.detector = detector

    def forward(self, image):
        (found,) = self.detector(image)
        return found["boxes"], found["scores"], found["labels"]


def small_backbone(image: torch.Tensor, channels) -> nn.Module:
    backbone = calibrated(nn.Sequential(block(3, 8, 2), block(8, 8, 2), block(8, 8, 2)), image)
    backbone.out_channels = channels
    return backbone


def torchvision_ssd():
    image = torch.rand(1, 3, 48, 48)
    network = ssd.SSD(
        small_backbone(image, [8]),
        DefaultBoxGenerator([[2]], scales=[0.3, 0.5]),
        size=(48, 48),
        num_classes=4,
        score_thresh=0.5,
        topk_candidates=40,
        detections_per_img=25,
    )
    return FirstImage(network), image


def torchvision_faster_rcnn():
    image = torch.rand(1, 3, 48, 48)
    network = faster_rcnn.FasterRCNN(
        small_backbone(image, 8),
        min_size=48,
        max_size=48,
        rpn_anchor_generator=AnchorGenerator([[12, 24]], [[0.5, 2]]),
        rpn_pre_nms_top_n_test=60,
        rpn_post_nms_top_n_test=30,
        box_roi_pool=torchvision.ops.MultiScaleRoIAlign(["0"], 3, 2),
        box_head=faster_rcnn.TwoMLPHead(8 * 3 * 3, 16),
        box_predictor=faster_rcnn.FastRCNNPredictor(16, 3),
        box_detections_per_img=20,
    )
    return FirstImage(network), image


class Gru(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(6, 12, num_layers=2, bidirectional=True, batch_first=True)
        self.head = nn.Linear(24, 3)

    def forward(self, frames):
        steps, state = self.gru(frames)
        return self.head(steps[:, -1]), state


def gru():
    return Gru(), torch.randn(2, 7, 6)


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(50, 16)
        layer = nn.TransformerEncoderLayer(16, 4, 32, activation="gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)

    def forward(self, tokens):
        return self.encoder(self.embedding(tokens), src_key_padding_mask=tokens == 0)


def transformer():
    tokens = torch.randint(1, 50, (2, 9))
    tokens[1, 6:] = 0
    return Encoder(), tokens
