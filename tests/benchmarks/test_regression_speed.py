"""Regression on real tables against a tuned SVR and a forest, live, and by its intervals."""

from statistics import median
from time import process_time

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from kpm_engine import KPMRegressor, Model
from kpm_engine.data.formats.frames import table_of_rows
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.saved import model_of
from kpm_engine.workspaces.explore.settings import Settings
from tests.benchmarks.test_live_speed import timed_snapshots
from tests.benchmarks.test_real_tables import draws


def measure(x, y, x_test, y_test):
    """Give each model's RMSE as a percentage of the target's spread, and its time."""
    grid = {"C": np.logspace(-1, 3, 5), "gamma": 4.0 ** np.arange(-2, 2) / x.shape[1]}
    search = GridSearchCV(SVR(), grid, cv=KFold(5, shuffle=True, random_state=0))
    svr, results = TransformedTargetRegressor(search, transformer=StandardScaler()), []
    for model in KPMRegressor(), svr, RandomForestRegressor(200, random_state=0):
        start = process_time()
        model.fit(x, y)
        seconds = process_time() - start
        results.append([100 * np.sqrt(1 - model.score(x_test, y_test)), seconds])
    return results


def test_it_beats_the_svr_and_the_forest(shared_data, show):
    paths = sorted(shared_data("tables/numbers").glob("*.csv"))
    errors, seconds = np.mean([measure(*draw) for path in paths for draw in draws(path)], axis=0).T
    show("errors of the default, the SVR and the forest:", errors.round(2))
    show(f"time over the SVR search's: {seconds[0] / seconds[1]:.2f}")
    assert errors[0] <= min(errors[1:])
    assert seconds[0] <= seconds[1]


def test_a_new_dimension_or_width_is_as_quick_as_for_classes(show):
    times = {name: ([], []) for name in ("moons", "hills", "smooth")}
    explorers = {name: Explorer() for name in times}
    for factor in np.linspace(0.99, 1.011, 15):
        for name, sigma in zip(times, (0.7071, 0.12, 0.03), strict=True):
            for dim in range(15, 25):
                model = ModelSettings(select="slope", sigma=sigma * factor, dim=dim, max_dim=50)
                settings = Settings(source=Generated(name=name, noise=0.3, size=400), model=model)
                times[name][dim == 15].append(timed_snapshots(explorers[name], settings)[-1][0])
    classes, *numbers = np.array([[median(one) for one in both] for both in times.values()])
    show("a new D and a new σ over the time for classes, in 2-D and 1-D:")
    show((numbers / classes).round(2))
    assert (numbers <= 2 * classes).all()


@pytest.mark.filterwarnings("ignore")
def test_the_intervals_cover_nine_new_rows_in_ten(shared_data, show):
    def coverage(x, y, x_test, y_test):
        source = DataFile(name="t", table=table_of_rows(x, y), task="regression")
        model = Model(model_of(Settings(source=source, model=ModelSettings())))
        lower, upper = model.predict_interval(x_test).T
        return np.mean((lower <= y_test) & (y_test <= upper))

    paths = sorted(shared_data("tables/numbers").glob("*.csv"))
    shares = np.array([np.mean([coverage(*draw) for draw in draws(path)]) for path in paths])
    show(f"coverage: {shares.mean():.3f}, and by table", shares.round(3))
    assert shares.mean() == pytest.approx(0.9, abs=0.02)
