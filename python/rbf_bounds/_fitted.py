"""What a fit has found, of which all but the network may wait until it is asked for."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._inputs import Array

Work = tuple[float, int, float | None]


@dataclass
class Whole:
    """A model, and its report unless it was loaded."""

    model: _native.Model
    summary: str
    report: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)
    is_reached: bool = True

    @property
    def network(self) -> _native.Model:
        return self.model

    def whole(self) -> "Whole":
        return self


class Begun:
    """A network, and the rows from which the rest of its fit is made on first use."""

    def __init__(self, network: _native.Network, task: tuple[Array, Array, Mapping[str, object], Work]) -> None:
        self.network, self._task = network, task
        self._whole: Whole | None = None

    def whole(self) -> Whole:
        self._whole = self._whole or _in_full(*self._task)
        return self._whole

    def __reduce__(self) -> tuple[type[Whole], tuple[object, ...]]:
        return Whole, tuple(vars(self.whole()).values())


def _in_full(points: Array, values: Array, request: Mapping[str, object], work: Work) -> Whole:
    model, report, summary, notes, is_reached = _native.fit(points, values, request, work)
    return Whole(model, summary, json.loads(report), notes, is_reached)


def fit(points: Array, values: Array, request: Mapping[str, object], work: Work) -> Whole | Begun:
    """A grid search needs only the network, which can take a small part of the time."""
    network = None if request["spec"] is None else _native.network(points, values, request, work)
    if network is None:
        return _in_full(points, values, request, work)
    return Begun(network, (points.copy(), values.copy(), request, work))
