# SPDX-License-Identifier: GPL-3.0-or-later
"""The published methods' losses, beside cross-entropy."""

import torch
from torch import Tensor, nn

_CENTRE_RATE = 0.5


class CentreLoss(nn.Module):
    """Half the mean squared distance to each class's centre, as in Wen et al. (2016)."""

    centres: Tensor

    def __init__(self, classes: int, dimensions: int) -> None:
        super().__init__()
        self.register_buffer("centres", torch.zeros(classes, dimensions))

    def forward(self, features: Tensor, labels: Tensor) -> Tensor:
        """Also moves the centres toward this batch."""
        gaps = features - self.centres[labels]
        members = nn.functional.one_hot(labels, len(self.centres)).T.to(gaps.dtype)
        self.centres += _CENTRE_RATE * members @ gaps.detach() / (1 + members.sum(1, keepdim=True))
        return gaps.square().sum(1).mean() / 2


def distillation_loss(student: Tensor, teacher: Tensor, temperature: float) -> Tensor:
    """Softened cross-entropy over the teacher's K classes, divided by K."""
    log_p = (student[:, : teacher.shape[1]] / temperature).log_softmax(1)
    return -((teacher / temperature).softmax(1) * log_p).mean()
