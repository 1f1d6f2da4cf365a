import itertools
import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from dpgen.arrays import Floats
from dpgen.checks import number, set_fields, whole
from dpgen.errors import SpecError
from dpgen.model.components import Components, Elliptical, squared_lengths
from dpgen.model.shapes import Shape, turned

MOST_BENDS = 12
HALF_SIDE = math.sqrt(3)
"""Of the interval on which the uniform law has variance 1."""


@dataclass(frozen=True)
class Sheet(Shape):
    """A curved sheet of ``dims`` dimensions, which at 1 is a curve, with Gaussian noise across it.

    A point of a cube gives the first coordinates. Each of the next is a product of Legendre polynomials in those,
    whose size is bend**(degree - 1). ``noise`` is the share of the variance that lies across the sheet.
    """

    name: ClassVar[str] = "sheet"
    dims: int = 2
    bend: float = 0.6
    noise: float = 0.02

    def __post_init__(self) -> None:
        set_fields(
            self,
            dims=whole("shape.dims", self.dims, high=100),
            bend=number("shape.bend", self.bend, 0, 2),
            noise=number("shape.noise", self.noise, 1e-6, 0.99),
        )

    def _plan(self, dim: int) -> tuple[int, list[tuple[int, ...]], Floats, float]:
        """The sheet's dimensions, the coordinates multiplied in each bend, the bends' sizes, and the noise's sd."""
        if dim < 2:
            raise SpecError("shape=sheet needs dim of 2 or more, to have a direction to bend in")
        dims = min(self.dims, dim - 1)
        products = (itertools.combinations_with_replacement(range(dims), degree) for degree in itertools.count(2))
        terms = list(itertools.islice(itertools.chain.from_iterable(products), min(dim - dims, MOST_BENDS)))
        sizes = np.array([self.bend ** (len(term) - 1) for term in terms])
        return dims, terms, sizes, math.sqrt((dims + sizes @ sizes) * self.noise / (1 - self.noise) / (dim - dims))

    def sample(self, rng: Generator, out: Floats) -> None:
        dims, terms, sizes, noise = self._plan(out.shape[1])
        rng.standard_normal(out=out)
        out[:, :dims] = HALF_SIDE * (2 * rng.spawn(1)[0].random((len(out), dims)) - 1)
        bent, sds = out[:, dims : dims + len(terms)], np.hypot(sizes, noise)
        bent *= noise / sds
        bent += _polynomials(out[:, :dims], terms) * (sizes / sds)

    def log_density(self, Z: Floats) -> Floats:
        dim = Z.shape[-1]
        dims, terms, sizes, noise = self._plan(dim)
        along, sds = Z[..., :dims], np.hypot(sizes, noise)
        heights = _polynomials(along.clip(-2, 2), terms) * sizes
        squares = squared_lengths((Z[..., dims : dims + len(terms)] * sds - heights) / noise)
        squares += squared_lengths(Z[..., dims + len(terms) :])
        constant = np.log(sds / noise).sum() - dims * math.log(2 * HALF_SIDE) - (dim - dims) / 2 * math.log(2 * math.pi)
        return np.where((abs(along) <= HALF_SIDE * (1 + 1e-9)).all(axis=-1), constant - squares / 2, -np.inf)

    def arrange(self, rng: Generator, components: Components) -> Elliptical:
        dim = components.means.shape[1]
        dims, terms, sizes, noise = self._plan(dim)
        axes = np.array([*[1] * dims, *np.hypot(sizes, noise), *[noise] * (dim - dims - len(terms))])
        return turned(rng, components, axes * np.sqrt(dim / (axes @ axes)))  # the total variance stays


def _polynomials(along: Floats, terms: list[tuple[int, ...]]) -> Floats:
    """(..., terms). Over the cube they have variance 1, and are uncorrelated with each other and with ``along``."""
    x = np.divide(np.moveaxis(along, -1, 0), HALF_SIDE, order="C")
    legendre = [np.ones_like(x), x]
    for degree in range(2, len(terms[-1]) + 1):
        legendre.append(((2 * degree - 1) * x * legendre[-1] - (degree - 1) * legendre[-2]) / degree)
    out = np.ones((len(terms), *x.shape[1:]))
    for product, term in zip(out, terms, strict=True):
        for axis in dict.fromkeys(term):
            degree = term.count(axis)
            product *= math.sqrt(2 * degree + 1) * legendre[degree][axis]
    return np.moveaxis(out, 0, -1)
