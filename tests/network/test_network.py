from typing import get_args

import pytest
import torch

from tecast.network.architecture import Architecture, PaperKind
from tecast.network.cell import SwinBlock
from tecast.network.globe import Globe
from tecast.network.patches import from_patches, to_patches
from tecast.network.published import PublishedNetwork
from tecast.network.token_grid import TokenGrid, View

SHAPES = [
    Architecture(kind="iSwinLSTM", width=6, patch=patch, window=window)
    for patch, window in [(6, 6), (1, 12), (1, 36)]
]


@torch.no_grad()
def reach(shape, row, column, periodic=True):
    """The tokens that one block lets a change at (row, column) reach."""
    torch.manual_seed(0)
    block, tokens = SwinBlock(shape, 1, periodic), torch.randn(1, shape.side**2, shape.width)
    changed = tokens.clone()
    changed[0, row * shape.side + column, 0] += 5
    before, after = (block(one, block.attention.bias()) for one in (tokens, changed))
    return (before != after).any(dim=-1).reshape(shape.side, shape.side)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_change_at_175_east_reaches_180_west_in_one_block(shape):
    row, east = shape.side // 3, shape.side - 1
    assert reach(shape, row, east)[row, 0]
    assert not reach(shape, row, east, periodic=False)[:, 0].any()


@pytest.mark.parametrize("shape", SHAPES)
def test_a_change_at_one_pole_does_not_reach_the_other(shape):
    north, south = reach(shape, 0, 4), reach(shape, shape.side - 1, 4)
    assert north[1].any() and not north[shape.side // 2 :].any()
    assert south[-2].any() and not south[: shape.side // 2].any()


@pytest.mark.parametrize("kind", get_args(PaperKind))
def test_each_published_network_learns_from_its_oldest_map(kind):
    torch.manual_seed(0)
    network = PublishedNetwork(Architecture(kind=kind, width=6), (0, 100))
    maps = (100 * torch.rand(1, 36, 71, 72)).requires_grad_()
    forecast, _ = network(maps=maps)
    forecast[0, 0, 30, 30].backward()
    assert forecast.shape == (1, 12, 71, 72) and maps.grad[0, 0].any()
    assert (maps.grad.any(dim=1).sum() == 1) == (kind == "LSTM")


def test_patches_lose_nothing():
    maps = torch.rand(2, 3, 71, 72)
    assert torch.equal(from_patches(to_patches(maps[:, :, None], 6), 6), maps)


@pytest.mark.parametrize(("mirrored", "turn"), [(False, 7), (True, 0), (True, 50)])
def test_moving_the_tokens_is_the_same_as_moving_the_globe(mirrored, turn):
    def move(maps):
        return (maps.flip(-2) if mirrored else maps).roll(turn, -1)

    torch.manual_seed(0)
    view = View(
        torch.arange(71).flip(0) if mirrored else torch.arange(71), (torch.arange(72) + turn) % 72
    )
    grid, maps, coarse = TokenGrid(Architecture()), torch.rand(1, 2, 3, 71, 72), torch.rand(24, 12)
    for read in (grid.patches, grid.halves):
        assert torch.allclose(read(maps, view), read(move(maps), None), atol=1e-5)
    assert torch.allclose(move(grid.spread(coarse, view)), grid.spread(coarse, None), atol=1e-5)


def test_magnetic_maps_have_a_straight_equator():
    globe = Globe()
    assert globe.dip[35].abs().max() > 0.2
    assert globe.to_magnetic(globe.dip)[35].std() < 0.01
    assert (globe.to_geographic(globe.to_magnetic(globe.dip)) - globe.dip)[
        10:-10
    ].abs().mean() < 0.01
