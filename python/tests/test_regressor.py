import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import rbf_bounds as rb


def hill(X):
    return 5 + np.sin(3 * X[:, 0]) * np.cos(2 * X[:, 1])


def samples(rows, noise=0.0, seed=0):
    random = np.random.default_rng(seed)
    X = random.random((rows, 2))
    return X, hill(X) + noise * random.normal(size=rows)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_checks_of_scikit_learn():
    check_estimator(rb.Regressor(effort=0.1))


def test_with_a_stated_kernel_it_is_a_gaussian_process():
    (X, y), (new, _) = samples(60, 0.1), samples(30, seed=1)
    ours = rb.Regressor("domain [0, 1]^2\nkernel matern(5/2, 0.4)\nnoise 0.1 sd").fit(X, y)
    theirs = GaussianProcessRegressor(kernels.Matern(0.4, nu=2.5), alpha=0.01, optimizer=None).fit(X, y)
    np.testing.assert_allclose(ours.predict(new, return_std=True), theirs.predict(new, return_std=True), rtol=1e-8)
    exact = rb.Regressor("kernel matern(5/2, 0.4)").fit(X, y)
    theirs.set_params(alpha=0).fit(X, y)
    np.testing.assert_allclose(exact.predict(new, return_std=True), theirs.predict(new, return_std=True), rtol=1e-5)


def test_a_report_that_waits_is_that_of_the_rows_that_were_fitted():
    (X, y), (new, _) = samples(500, 0.1), samples(30, seed=1)
    model = rb.Regressor("kernel matern(5/2, 0.4)\nnoise 0.1 sd\nmean 5").fit(X, y)
    before, spec = model.predict(new), model.spec_
    X[:], y[:] = 0, 0
    copy = pickle.loads(pickle.dumps(model))
    assert 0.09 < model.report_["targets"]["y"]["cross_validated_rmse"] < 0.12
    assert copy.report_ == model.report_ and model.report_["targets"]["y"]["spec"] == spec
    np.testing.assert_allclose(copy.predict(new), before, rtol=1e-12)
    assert np.abs(before - hill(new)).max() < 0.1 and model.error_bound_ is None


def test_bands_hold_the_function_and_intervals_hold_readings():
    X, y = samples(60)
    model, new = rb.Regressor(radius="suggested").fit(X, y), 0.1 + 0.8 * samples(500, seed=1)[0]
    lower, upper = model.predict_band(new)
    assert np.all((lower <= hill(new)) & (hill(new) <= upper))
    assert np.max(upper - lower) <= 2 * model.error_bound_ < 0.1
    assert model.predict_band([[7, 7]]) == (-np.inf, np.inf)

    (X, y), (new, readings) = samples(300, 0.05), samples(2000, 0.05, seed=1)
    lower, upper = rb.Regressor().fit(X, y).predict_interval(new, level=0.9)
    assert 0.85 < np.mean((lower <= readings) & (readings <= upper)) < 0.95


def test_a_float_lies_in_a_domain_that_ends_at_its_decimal():
    model = rb.Regressor("domain [0.3, 0.9]\nkernel exponential\nradius 3").fit([[0.3], [0.9]], [1, 2])
    np.testing.assert_allclose(model.predict_band([[0.3], [0.9]]), [[1, 2], [1, 2]], atol=1e-5)


def test_files_and_pickles_hold_the_model_of_the_program(tmp_path, program):
    X, y = samples(40, 0.02)
    frame = pd.DataFrame({"load": X[:, 0], "flow rate": X[:, 1], "a": y, "b": -y})
    inputs = frame[["load", "flow rate"]]
    frame.to_csv(tmp_path / "runs.csv", index=False)
    model = rb.Regressor(radius=20).fit(inputs, frame[["a", "b"]])
    model.save(tmp_path / "ours.json")
    program("fit", "runs.csv", "--target", "a,b", "--radius", "20", "-o", "theirs.json")
    program("check", "ours.json")
    inputs.to_csv(tmp_path / "points.csv", index=False)
    written = pd.read_csv(io.StringIO(program("predict", "ours.json", "points.csv")))
    np.testing.assert_allclose(written[["a_lower", "b_lower"]], model.predict_band(inputs)[0], rtol=1e-9)
    loaded = rb.load(tmp_path / "theirs.json")
    assert loaded.spec_ == model.spec_ and loaded.targets_ == ["a", "b"]
    for found in (loaded.predict(frame[["flow rate", "load"]]), loaded.predict(X)):
        np.testing.assert_allclose(found, model.predict(inputs), rtol=1e-12)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict_band(inputs), model.predict_band(inputs))


def test_a_data_frame_may_have_categories_and_dates():
    index = np.arange(90)
    X = pd.DataFrame({"metal": np.array(["Pt", "Pd", "Rh"])[index % 3], "day": pd.date_range("2024-01-01", periods=90)})
    y = np.array([10, 4, -3])[index % 3] + np.sin(index / 20)
    model = rb.Regressor().fit(X[index % 4 != 1], y[index % 4 != 1])
    assert '"Pt"' in model.spec_ and "2024-0" in model.spec_
    np.testing.assert_allclose(model.predict(X.astype({"metal": "category"})), y, atol=0.05)
    with pytest.raises(rb.Error, match="'Au'"):
        model.predict(X.assign(metal="Au"))
    with pytest.raises(rb.Error, match="missing"):
        model.predict(X.assign(metal=None))


def test_it_works_in_a_pipeline_and_a_grid_search():
    X, y = samples(60, 0.02)
    grid = {"regressor__spec": ["kernel gaussian(0.01)", None], "regressor__neurons": [np.int64(12)]}
    search = GridSearchCV(make_pipeline(StandardScaler(), rb.Regressor()), grid, cv=3, error_score="raise").fit(X, y)
    assert search.best_params_["regressor__spec"] is None and search.best_score_ > 0.95


def test_faults_are_exceptions_with_the_diagnostics_of_the_program(tmp_path):
    X, y = samples(20)
    with pytest.raises(rb.SpecError, match="did you mean `gaussian`") as fault:
        rb.Regressor("domain [0, 1]^2\nkernel gausian(1)").fit(X, y)
    assert pickle.loads(pickle.dumps(fault.value)).position == (2, 8)
    with pytest.raises(rb.RefutedError, match="a radius of at least"):
        rb.Regressor("kernel gaussian(0.3)", radius=0.01).fit(X, y)
    with pytest.raises(rb.Error, match="bands need a radius"):
        rb.Regressor().fit(X, y).predict_band(X)
    with pytest.raises(rb.Error, match="dimension 3"):
        rb.Regressor("domain [0, 1]^3").fit(X, y)
    with pytest.raises(rb.Error, match="effort"):
        rb.Regressor(effort=0).fit(X, y)
    (tmp_path / "bad.json").write_text("{}")
    with pytest.raises(rb.Error, match="bad.json is not a model"):
        rb.load(tmp_path / "bad.json")


def test_it_exports_the_header_of_the_program(tmp_path, program):
    model = rb.Regressor("domain [0, 1]^2\nkernel matern(5/2, 1)\nmean 5", radius=9).fit(*samples(30))
    model.save(tmp_path / "m.json")
    report = model.export(tmp_path / "pump.h", name="pump", float32=True)
    assert (tmp_path / "pump.h").read_text() == program("export", "m.json", "--name", "pump", "--float32")
    assert model.error_bound_ <= float(report["targets"]["y"]["error_bound"]) < 1.1 * model.error_bound_
