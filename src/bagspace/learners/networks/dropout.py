"""Dropout for our networks. On a processor, PyTorch's own takes a third of their training time."""

from typing import Any

import numpy as np
import torch


class Dropout(torch.nn.Module):
    """Drops a `share` of the values in training, by 16 random bits each. PyTorch seeds it."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share, self.bits = share, np.random.PCG64(int(torch.randint(2**31, ())))

    def forward(self, values: Any) -> Any:
        if not (self.training and self.share):
            return values
        draws = self.bits.random_raw(values.numel() // 4 + 1).view(np.uint16)[: values.numel()]
        factors = (draws >= int(self.share * 2**16)) * np.float32(1 / (1 - self.share))
        return values * torch.from_numpy(factors).to(values.device).view_as(values)
