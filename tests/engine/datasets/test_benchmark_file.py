import hashlib

import numpy as np
import pytest

from kpm_engine.data.sources import benchmark_file
from kpm_engine.data.sources.benchmarks import BENCHMARKS, BenchmarksUnavailable
from kpm_engine.data.sources.sources import Benchmark
from kpm_engine.runtime.task import Cancelled, Watcher, watching
from tests.support import loopback_server, write_benchmarks


@pytest.fixture
def copy(tmp_path, monkeypatch):
    path = write_benchmarks(tmp_path / "mine" / "benchmarks.mat")
    monkeypatch.setattr(benchmark_file, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    return path


def cached_files():
    return [path.name for path in benchmark_file.cache_folder().glob("*")]


def test_one_download_with_progress_serves_every_later_use(copy, monkeypatch):
    fractions = []

    class Recorder(Watcher):
        def progress(self, activity, fraction):
            fractions.append(fraction)

    with loopback_server(copy.read_bytes()) as (url, requests), watching(Recorder()):
        monkeypatch.setattr(benchmark_file, "URL", url)
        assert Benchmark(name="banana").load().x.shape == (40, 2)
        assert Benchmark(name="flare-solar", split=2).load().x_test.shape == (20, 2)
    assert len(requests) == 1
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert cached_files() == ["benchmarks.mat"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"tampered", "wrong checksum"),
        (None, "offline"),
        (404, "no longer has"),
        (429, "busy"),
        (403, "refused"),
        ("cut", "cut off"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(body, cause, monkeypatch):
    with loopback_server(body) as (url, _):
        monkeypatch.setattr(benchmark_file, "URL", url)
        with pytest.raises(BenchmarksUnavailable, match=cause):
            benchmark_file.locate()
    assert cached_files() == []


def test_a_download_is_tried_again_and_an_unwritable_cache_is_named(copy, monkeypatch):
    monkeypatch.setattr(benchmark_file, "RETRIES", 2)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with loopback_server(503, "cut", copy.read_bytes()) as (url, requests):
        monkeypatch.setattr(benchmark_file, "URL", url)
        benchmark_file.cache_folder().touch()
        with pytest.raises(BenchmarksUnavailable, match="cache cannot be written"):
            benchmark_file.locate()
        benchmark_file.cache_folder().unlink()
        assert benchmark_file.locate().read_bytes() == copy.read_bytes()
    assert len(requests) == 3


def test_a_cancelled_download_leaves_nothing(copy, monkeypatch):
    with loopback_server(copy.read_bytes()) as (url, requests):
        monkeypatch.setattr(benchmark_file, "URL", url)

        class StopOnceStarted(Watcher):
            def should_stop(self):
                return bool(requests)

        with pytest.raises(Cancelled), watching(StopOnceStarted()):
            benchmark_file.locate()
    assert cached_files() == []


def test_the_users_folder_is_used_whatever_its_checksum(tmp_path, monkeypatch):
    path = write_benchmarks(tmp_path / "données" / "benchmarks.mat")
    monkeypatch.setenv("KPM_DATA", str(path.parent))
    assert benchmark_file.locate() == path


def test_an_adopted_copy_is_kept_and_outranks_a_damaged_one(copy, tmp_path, monkeypatch):
    (tmp_path / "benchmarks.mat").write_bytes(b"damaged")
    monkeypatch.setenv("KPM_DATA", str(tmp_path))
    benchmark_file.adopt(copy)
    assert benchmark_file.locate().read_bytes() == copy.read_bytes()
    assert cached_files() == ["benchmarks.mat"]


@pytest.mark.parametrize("length", [0, 50, 130, 700, -200])
def test_a_truncated_file_is_named_and_never_adopted(copy, length):
    copy.write_bytes(copy.read_bytes()[:length])
    with pytest.raises(BenchmarksUnavailable, match=r"benchmarks\.mat is damaged"):
        benchmark_file.adopt(copy)
    assert cached_files() == []


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"t": np.zeros((60, 1))}, "labels"),
        ({"x": np.full((60, 2), np.nan)}, "NaN"),
        ({"train": np.full((2, 40), 61)}, "splits"),
    ],
)
def test_unsound_contents_are_refused(tmp_path, fault, cause):
    with pytest.raises(BenchmarksUnavailable, match=cause):
        benchmark_file.adopt(write_benchmarks(tmp_path / "odd.mat", **fault))


def test_the_official_splits_keep_their_repeated_rows_and_their_scale(official_benchmarks):
    sizes = {
        name: Benchmark(name=name, split=p.splits).load().x.shape for name, p in BENCHMARKS.items()
    }
    assert (sizes["titanic"], sizes["flare-solar"]) == ((150, 3), (666, 9))
    banana = Benchmark(name="banana").load()
    assert banana.labels.sum() == 217
    assert banana.x[:, 0].sum() == pytest.approx(-1.8169784, abs=1e-6)
