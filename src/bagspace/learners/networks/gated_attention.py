"""The network of Ilse, Tomczak and Welling (2018)."""

from typing import Any

import torch

from bagspace.learners.networks.dropout import Dropout


class GatedAttention(torch.nn.Module):
    """With h = relu(x E), attention is the softmax over the bag of (tanh(h V) ⊙ sigmoid(h U)) w.

    The outputs are linear in Σ attention · h, and so are a sum over the instances. They start at 0.
    Model files hold the parameters under the names and in the shapes that they have here.
    """

    def __init__(
        self,
        n_features: int,
        n_outputs: int,
        n_hidden: int = 128,
        n_attention: int = 64,
        dropout: float = 0.25,
    ) -> None:
        super().__init__()

        def drawn(n_inputs: int, *shape: int) -> Any:
            return torch.nn.Parameter((2 * torch.rand(shape) - 1) / n_inputs**0.5)

        def zeros(*shape: int) -> Any:
            return torch.nn.Parameter(torch.zeros(shape))

        self.embed = drawn(n_features, n_features, n_hidden)
        # With one feature and no bias, every unit would bend at the same point.
        self.embed_bias = drawn(n_features, n_hidden)
        self.gate = drawn(n_hidden, n_hidden, 2 * n_attention)
        self.gate_bias = zeros(2 * n_attention)
        self.attend, self.attend_bias = drawn(n_attention, n_attention, 1), zeros(1)
        self.output, self.output_bias = zeros(n_hidden, n_outputs), zeros(n_outputs)
        self.dropout = Dropout(dropout)

    def forward(self, bag: Any) -> Any:
        return self.forward_batch(bag, [len(bag)])[0]

    def forward_batch(self, instances: Any, sizes: list[int]) -> Any:
        return _per_bag("sum", self.parts(instances, sizes), sizes)

    def instance_scores(self, bag: Any) -> Any:
        return self.parts(bag, [len(bag)])

    def parts(self, instances: Any, sizes: list[int]) -> Any:
        """Each instance's part of each output."""
        hidden, attention = self.attended(instances, sizes)
        return attention * torch.addmm(self.output_bias, hidden, self.output)

    def attended(self, instances: Any, sizes: list[int]) -> tuple[Any, Any]:
        """Each instance's embedding, and its attention as a column."""
        hidden = self.dropout(torch.addmm(self.embed_bias, instances, self.embed).relu())
        signal, gate = torch.addmm(self.gate_bias, hidden, self.gate).chunk(2, dim=1)
        logits = torch.addmm(self.attend_bias, signal.tanh() * gate.sigmoid(), self.attend)
        owner = torch.repeat_interleave(torch.tensor(sizes)).to(logits.device)
        raised = (logits - _per_bag("max", logits.detach(), sizes)[owner]).exp()
        return hidden, raised / _per_bag("sum", raised, sizes)[owner]


def _per_bag(reduction: str, values: Any, sizes: list[int]) -> Any:
    """On a GPU, `index_add` would sum in another order each time, and no fit could be repeated."""
    lengths = torch.tensor(sizes, device=values.device)
    return torch.segment_reduce(values, reduction, lengths=lengths)
