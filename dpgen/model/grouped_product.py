"""Multiplying each row by its own cluster's matrix, fast and with the same bits at any n."""

from collections.abc import Callable

import numpy as np

from dpgen.arrays import Floats, Ints

TILE = 32
"""Rows in every product. BLAS rounds by the shape of its input, so that shape is held fixed: a row then
comes out the same however many rows follow it."""


def multiply_by_label(Z: Floats, matrices: Floats, labels: Ints) -> None:
    """``Z[i] = matrices[labels[i]] @ Z[i]`` for every row, in place."""

    def multiply(tiles: Floats, clusters: Ints, out: Floats) -> None:
        np.matmul(tiles, matrices[clusters, None].mT, out=out)

    map_by_label(Z, labels, len(matrices), multiply, TILE)


def map_by_label(
    Z: Floats, labels: Ints, count: int, function: Callable[[Floats, Ints, Floats], None], tile: int
) -> None:
    """Replace the rows of Z by ``function(tiles, clusters, out)``, whose arrays are (clusters, tiles, tile, dim)."""
    dim = Z.shape[1]
    # NumPy sorts 16-bit keys and smaller in linear time.
    keys = labels.astype(np.min_scalar_type(count))
    order = keys.argsort(kind="stable")
    keys = keys.take(order)
    starts = np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1])
    counts = np.diff(starts, append=len(keys))

    # Lay the clusters out in whole tiles. Those with equally many lie together, and share one call.
    tiles = -(-counts // tile)
    by_tiles = tiles.argsort(kind="stable")
    slots = np.empty_like(starts)
    slots[by_tiles] = tile * (np.cumsum(tiles[by_tiles]) - tiles[by_tiles])
    position = np.empty_like(order)
    position[order] = np.repeat(slots - starts, counts) + np.arange(len(order))
    source = np.zeros(tile * tiles.sum(), dtype=np.intp)
    source[position] = np.arange(len(order))

    tiled = Z.take(source, axis=0, mode="clip")
    product = np.empty_like(tiled)
    for group in np.split(by_tiles, np.flatnonzero(np.diff(tiles[by_tiles])) + 1):
        shape = (len(group), tiles[group[0]], tile, dim)
        rows = slice(slots[group[0]], slots[group[-1]] + shape[1] * tile)
        function(tiled[rows].reshape(shape), keys[starts[group]], product[rows].reshape(shape))
    product.take(position, axis=0, out=Z, mode="clip")
