"""The Muon optimiser (Jordan et al., 2024): momentum, then the nearest orthogonal matrix."""

import torch
from torch import Tensor, nn

NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
MOMENTUM = 0.95


def orthogonalised(update: Tensor) -> Tensor:
    """The update with singular values near 1, scaled to the size of a typical Adam step."""
    matrix = update.flatten(1).to(torch.bfloat16 if update.is_cuda else torch.float32)
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if is_tall else matrix
    wide = wide / (wide.norm() + 1e-7)
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(5):
        gram = wide @ wide.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        wide = torch.addmm(wide, polynomial, wide, beta=linear)
    size: float = 0.2 * max(wide.shape) ** 0.5
    return (wide.T if is_tall else wide).reshape(update.shape) * size


class Muon:
    def __init__(self, matrices: list[nn.Parameter], weight_decay: float) -> None:
        self.weight_decay = weight_decay
        self.velocities = {matrix: torch.zeros_like(matrix) for matrix in matrices}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for matrix, velocity in self.velocities.items():
            assert matrix.grad is not None
            velocity.lerp_(matrix.grad, 1 - MOMENTUM)
            update = orthogonalised(matrix.grad.lerp(velocity, MOMENTUM))
            matrix.mul_(1 - rate * self.weight_decay).sub_(update, alpha=rate)
