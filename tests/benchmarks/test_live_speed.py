"""How much sooner the picture follows a change than if an SVC had to be refitted and redrawn."""

from statistics import median
from time import perf_counter

import numpy as np
from sklearn.svm import SVC

from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import DECISION

MOONS = Generated(name="moons", noise=0.3, size=400)
SIGMA = 0.7071
ROUNDS = 31


def settings(sigma, dim):
    model = ModelSettings(select="slope", sigma=sigma, dim=dim, max_dim=50)
    return Settings(source=MOONS, model=model)


def timed_snapshots(explorer, request):
    """Each snapshot that the window would get, with the seconds that it took to come."""
    arrivals = []
    start = perf_counter()
    explorer.run(request, lambda snapshot: arrivals.append((perf_counter() - start, snapshot)))
    return arrivals


def time_svc(snapshot, sigma):
    grid = snapshot.plane.grid(snapshot.boundary.bounds, 300).points(slice(None))
    start = perf_counter()
    machine = SVC(C=1, gamma=1 / (2 * sigma**2)).fit(snapshot.data.x, snapshot.data.labels)
    machine.decision_function(grid)
    return perf_counter() - start


def test_against_svc(show):
    explorer = Explorer()
    explorer.compute(settings(SIGMA, 15))  # pays for the imports
    svc, new_dimension, to_boundary, to_curve = [], [], [], []
    # Every σ and every D is new to the cache, and the contenders take turns.
    for sigma in SIGMA * np.linspace(0.99, 1.011, ROUNDS):
        arrivals = timed_snapshots(explorer, settings(sigma, 15))
        seconds, first = arrivals[0]
        assert (first.dimension, first.boundary.shades.shape) == (15, (300, 300))
        to_boundary.append(seconds)
        to_curve.append(next(s for s, snapshot in arrivals if DECISION not in snapshot.pending))
        dimensions = [dim for dim in range(1, 51) if dim != 15]
        steps = [timed_snapshots(explorer, settings(sigma, dim))[-1][0] for dim in dimensions]
        new_dimension.append(np.mean(steps))
        svc.append(time_svc(first, sigma))

    times = {
        "SVC fit and 300×300 grid": median(svc),
        "new D": median(new_dimension),
        "new σ, to the boundary at D = 15": median(to_boundary),
        "new σ, to the whole curve": median(to_curve),
    }
    for name, seconds in times.items():
        show(f"{name:<36}{1000 * seconds:7.1f} ms {median(svc) / seconds:6.1f}×")
    assert 2 * median(to_curve) <= median(svc)
