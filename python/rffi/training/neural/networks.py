# SPDX-License-Identifier: GPL-3.0-or-later
"""The networks of the published methods and their baselines."""

import torch
from torch import Tensor, nn


class UnitPower(nn.Module):
    """Scales each row to a mean square of 1, so that gain cannot become a fingerprint."""

    def forward(self, rows: Tensor) -> Tensor:
        return rows * torch.rsqrt((rows * rows).mean((1, 2), keepdim=True) + 1e-30)


class _AsImage(nn.Module):
    """Windows (n, length, 2) to (n, 1, 2, length), and frames to (n, 1, frequency, time)."""

    def forward(self, rows: Tensor) -> Tensor:
        return (rows.transpose(1, 2) if rows.shape[2] == 2 else rows)[:, None]


def _width(layers: nn.Module, shape: tuple[int, int]) -> int:
    with torch.no_grad():
        width = layers.eval()(torch.ones(1, *shape)).shape[1]
    layers.train()
    return width


def two_convolutions(shape: tuple[int, int], classes: int, dropout: float) -> nn.Sequential:
    """The first paper's network, as its count of parameters shows it to be."""
    layers = nn.Sequential(
        *(UnitPower(), _AsImage(), nn.BatchNorm2d(1)),
        *(nn.Conv2d(1, 256, (1, 3)), nn.ReLU(inplace=True)),
        *(nn.Conv2d(256, 80, (2, 3)), nn.ReLU(inplace=True), nn.Flatten()),
    )
    dense = nn.Linear(_width(layers, shape), 256), nn.ReLU(), nn.Dropout(dropout)
    layers.extend([*dense, nn.Linear(256, classes)])
    # From PyTorch's own start, Adam's first steps can switch off the wide layer for good.
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    return _channels_last(layers)


def four_convolutions(shape: tuple[int, int], classes: int, filters: int) -> nn.Sequential:
    """The second paper's network. All but the last layer give the activation vector."""
    layers = nn.Sequential(UnitPower(), _AsImage())
    for before, after in (1, filters), (filters, 2 * filters), *[(2 * filters, 2 * filters)] * 2:
        layers.extend([nn.Conv2d(before, after, 3, padding=1, bias=False), nn.BatchNorm2d(after)])
        layers.extend([nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()])
    layers.append(nn.Flatten())
    first, second = nn.Linear(_width(layers, shape), classes), nn.Linear(classes, classes)
    # OpenMax takes activation k to stand for device k, and needs every ReLU to stay alive.
    nn.init.eye_(second.weight)
    nn.init.zeros_(first.weight)
    nn.init.constant_(first.bias, 2)
    return _channels_last(nn.Sequential(*layers, first, nn.ReLU(), second))


class ConvolutionLstm(nn.Module):
    def __init__(self, classes: int, width: int = 64) -> None:
        super().__init__()
        self.scale = UnitPower()
        self.convolutions = nn.Sequential(
            *(nn.Conv1d(2, width, 7, stride=2, padding=3), nn.BatchNorm1d(width), nn.ReLU()),
            *(nn.Conv1d(width, width, 5, stride=2, padding=2), nn.BatchNorm1d(width), nn.ReLU()),
        )
        self.lstm = nn.LSTM(width, width)
        self.output = nn.Linear(width, classes)

    def forward(self, windows: Tensor) -> Tensor:
        steps = self.convolutions(self.scale(windows).transpose(1, 2)).permute(2, 0, 1)
        return self.output(self.lstm(steps)[0][-1])


def _channels_last(network: nn.Sequential) -> nn.Sequential:
    """The layout in which a processor convolves fastest."""
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
