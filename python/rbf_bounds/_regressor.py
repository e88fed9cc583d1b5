"""A fit as an estimator of scikit-learn."""

import json
import os
import warnings
from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from . import _fitted, _native
from ._errors import Error, FitWarning
from ._inputs import Array, Axis, SpecLike, encoded, in_order, is_frame, kinds_of, names_of, table, text_of

_TRANSFORMS = {"auto": None, "none": False, "log": True}


class Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A network of kernels, as `bounds fit` makes it.

    Parameters
    ----------
    spec : str or path, optional
        Any statements of a spec, as text or as the path of a file. The rest is chosen from the data.
    radius : float or "suggested", optional
        The bound on the function's norm. Proved bands and a proved error need one.
    neurons : int, optional
        The most neurons.
    error : float, optional
        Asks for as few neurons as are proved to reach this error.
    target_transform : "auto", "none" or "log"
        Whether the target's logarithm is fitted.
    keep_rows : bool
        Whether gross outliers are fitted too.
    effort : float
        A multiple of the default work, from 1/64 to 1024.
    seed : int
        The seed of the search's random choices.

    Attributes
    ----------
    inputs_, targets_ : list of str
        The names of the inputs and of the targets.
    spec_ : str, or a list with one for each target
        The whole spec.
    error_bound_ : float or None, or a list with one for each target
        The bound on the error over the domain, if there is a radius. `report_` says how it holds.
    is_reached_ : bool
        Whether the `error` that was asked for is proved.
    report_ : dict
        What `bounds fit --json` prints. A model that was loaded has no report, and no bound from one.
    X_, y_ : array
        The runs, for a model from `learn`.
    """

    X_: Array
    y_: Array

    def __init__(
        self,
        spec: SpecLike | None = None,
        *,
        radius: float | Literal["suggested"] | None = None,
        neurons: int | None = None,
        error: float | None = None,
        target_transform: Literal["auto", "none", "log"] = "auto",
        keep_rows: bool = False,
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        self.spec = spec
        self.radius = radius
        self.neurons = neurons
        self.error = error
        self.target_transform = target_transform
        self.keep_rows = keep_rows
        self.effort = effort
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        """Fits one target or several. In a data frame, a column of text has categories, and dates stay dates."""
        if isinstance(self.radius, str) and self.radius != "suggested":
            raise Error(f'the radius is a number or "suggested", but it is {self.radius!r}')
        if self.target_transform not in _TRANSFORMS:
            raise Error(f"the transform is one of {list(_TRANSFORMS)}, but it is {self.target_transform!r}")
        spec = None if self.spec is None else text_of(self.spec)
        axes = [Axis(*axis) for axis in _native.outline(spec or "")[0] or []]
        validate_data(self, X, y, skip_check_array=True)
        X = in_order(X, [axis.name for axis in axes]) if axes else X
        inputs, targets = names_of(X) if is_frame(X) else None, names_of(y)
        kinds = [(axis.categories, axis.is_dates) for axis in axes] or (kinds_of(X) if is_frame(X) else [])
        points, values = check_X_y(
            encoded(X, kinds) if is_frame(X) else X, y, dtype=np.float64, multi_output=True, y_numeric=True
        )
        if not is_frame(X):
            self.n_features_in_ = points.shape[1]
        if axes and len(axes) != points.shape[1]:
            raise Error(f"the domain has dimension {len(axes)}, but X has {points.shape[1]} columns")
        self._is_flat, values = values.ndim == 1, table(values)
        count = values.shape[1]
        inputs = inputs or [axis.name for axis in axes] or [f"x{i + 1}" for i in range(points.shape[1])]
        targets = targets or (["y"] if count == 1 else [f"y{i + 1}" for i in range(count)])
        request = {
            "inputs": inputs,
            "targets": targets,
            "kinds": kinds,
            "spec": spec,
            "radius": None if isinstance(self.radius, str) else self.radius,
            "suggests_radius": isinstance(self.radius, str),
            "neurons": self.neurons,
            "error": self.error,
            "is_logarithm": _TRANSFORMS[self.target_transform],
            "keeps_rows": bool(self.keep_rows),
        }
        fitted = _fitted.fit(table(points), values, request, (self.effort, self.seed, None))
        self._is_loaded = False
        if isinstance(fitted, _fitted.Begun):
            self._fit: _fitted.Whole | _fitted.Begun = fitted
            self.inputs_, self.targets_ = inputs, targets
            self.spec_ = self._each([fitted.network.spec()] * count)
            self.error_bound_, self.is_reached_ = self._each([None] * count), True
            return self
        self._adopt(fitted)
        bounds = [self.report_["targets"][name].get("error_bound") for name in self.targets_]
        self.error_bound_ = self._each([None if bound is None else _above(bound) for bound in bounds])
        self.is_reached_, notes = fitted.is_reached, fitted.notes
        if not self.is_reached_:
            notes.append(f"an error of {self.error} is not reached even with every neuron")
        for note in notes:
            warnings.warn(note, FitWarning, stacklevel=2)
        return self

    @property
    def report_(self) -> dict[str, Any]:
        """What `bounds fit --json` prints."""
        check_is_fitted(self)
        report = self._fit.whole().report
        if report is None:
            raise AttributeError("a model that was loaded has no report")
        return report

    @property
    def _model(self) -> _native.Model:
        check_is_fitted(self)
        return self._fit.whole().model

    def _adopt(self, whole: _fitted.Whole) -> None:
        self._fit, model = whole, whole.model
        self.inputs_ = model.inputs()
        self.targets_ = [name for name, _ in model.targets()]
        self.spec_ = self._each([spec for _, spec in model.targets()])

    def _each(self, values: list[Any]) -> Any:
        return values[0] if self._is_flat else values

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fit")

    def _axes(self) -> list[Axis]:
        """The axes of the domain, under the inputs' names."""
        check_is_fitted(self)
        return [Axis(name, *axis[1:]) for name, axis in zip(self.inputs_, self._fit.network.axes(), strict=True)]

    def _points(self, X: Any) -> Array:
        axes = self._axes()
        if not is_frame(X):
            X = check_array(X, dtype=np.float64)
        if not self._is_loaded:
            validate_data(self, X, reset=False, skip_check_array=True)
        if is_frame(X):
            X = encoded(in_order(X, self.inputs_), [(axis.categories, axis.is_dates) for axis in axes])
            X = check_array(X, dtype=np.float64)
        return table(X)

    def _shaped(self, tables: list[Array]) -> tuple[Array, Array]:
        first, second = (own[:, 0] if self._is_flat else own for own in tables)
        return first, second

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False) -> Array: ...
    @overload
    def predict(self, X: Any, return_std: Literal[True]) -> tuple[Array, Array]: ...
    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The network's values and, if asked for, a Gaussian process's standard deviations. Those are estimates."""
        points = self._points(X)
        values = self._fit.network.values(points)
        return self._shaped(values + self._model.deviations(points)) if return_std else self._shaped(values * 2)[0]

    def predict_band(self, X: Any) -> tuple[Array, Array]:
        """The ends between which the function lies, if the radius holds. They are infinite outside the domain."""
        points = self._points(X)
        return self._shaped(self._model.band(points))

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Array, Array]:
        """An interval for the next reading, calibrated on held-out rows. It is an estimate, and needs no radius."""
        points = self._points(X)
        return self._shaped(self._model.interval(points, level))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model in the program's own format."""
        self._model.save(path)

    def export(self, path: str | os.PathLike[str], *, name: str = "model", float32: bool = False) -> dict[str, Any]:
        """Writes the model as a C header, and gives what `bounds export --json` prints."""
        report: dict[str, Any] = json.loads(self._model.export(path, name, float32, (self.effort, self.seed, None)))
        return report

    def summary(self) -> str:
        """The fit's report, as `bounds fit` prints it. For a model that was loaded it has just the specs."""
        check_is_fitted(self)
        return self._fit.whole().summary


def _above(decimal: str) -> float:
    """A float that is at least the decimal."""
    return float(np.nextafter(float(decimal), np.inf))


def load(path: str | os.PathLike[str]) -> Regressor:
    """Reads a model that `Regressor.save` or `bounds fit` wrote."""
    model = _native.Model(os.fspath(path), Path(path).read_text(encoding="utf-8-sig"))
    specs = {spec for _, spec in model.targets()}
    regressor = Regressor(specs.pop() if len(specs) == 1 else None)
    regressor._is_flat = len(model.targets()) == 1
    regressor._is_loaded = True
    regressor._adopt(_fitted.Whole(model, "\n".join(f"target: {name}\n{spec}" for name, spec in model.targets())))
    regressor.n_features_in_ = len(regressor.inputs_)
    return regressor
