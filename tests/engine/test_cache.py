import gc
import weakref
from dataclasses import dataclass

import numpy as np
import pytest

from kpm_engine.runtime.cache import Cache


def fresh(*_, **__):
    """Return a new object, so that identity tells a stored result from a computed one."""
    return object()


def zeros(_name, count=12_000):
    return np.zeros(count)


@dataclass(frozen=True)
class Scale:
    factor: float

    def apply(self, x):
        return self.factor * x


class Growing:
    nbytes = 10


def test_an_array_counts_by_its_contents_shape_and_type():
    cache, x = Cache(), np.arange(6.0).reshape(2, 3)
    first = cache(fresh, x)
    assert cache(fresh, x.copy()) is cache(fresh, np.asfortranarray(x)) is first
    for other in (x + np.eye(2, 3), x.reshape(3, 2), x.view(np.int64), x[:0]):
        assert cache(fresh, other) is not first


def test_a_new_array_at_a_freed_address_is_not_taken_for_the_old_one():
    cache = Cache()
    assert [cache(np.sum, np.full(3, k)) for k in range(20)] == list(range(0, 60, 3))


def test_every_input_is_in_the_key():
    cache, x = Cache(), np.ones(2)
    assert cache(Scale(2).apply, x) is cache(Scale(2).apply, x)
    assert cache(Scale(3).apply, x).tolist() == [3, 3]
    assert cache(fresh, a=1) is not cache(fresh, b=1)
    assert cache(fresh, [x, 1]) is not cache(fresh, [x, 2])
    assert cache(fresh, Growing()) is not cache(fresh, Growing())


def test_a_key_keeps_no_argument_alive():
    cache, argument = Cache(), np.ones(5)
    cache(fresh, argument)
    argument = weakref.ref(argument)
    gc.collect()
    assert argument() is None


def test_a_closure_is_refused():
    hidden = 2
    with pytest.raises(TypeError, match="closure"):
        Cache()(lambda: hidden)


def test_a_call_that_fails_is_not_stored():
    cache = Cache()
    with pytest.raises(ValueError, match="negative"):
        cache(zeros, "a", -1)
    assert not cache.holds(zeros, "a", -1)


def test_the_least_recently_used_goes_first_and_what_is_in_use_is_spared():
    cache = Cache(capacity=250_000)  # two arrays of 96 kB
    for name in "abac":
        cache(zeros, name)
        cache.trim()
    assert [cache.holds(zeros, name) for name in "abc"] == [True, False, True]
    assert cache.nbytes <= cache.capacity

    cache(zeros, "huge", 100_000)
    cache.trim()
    assert (cache.holds(zeros, "huge", 100_000), cache.holds(zeros, "c")) == (True, False)
    cache.trim()
    assert (cache.holds(zeros, "huge", 100_000), cache.nbytes) == (False, 0)


def test_a_result_that_grows_is_measured_again():
    cache = Cache()
    for size in (10, 1_000_000):
        cache(Growing).nbytes = size
        cache.trim()
    assert 1_000_000 <= cache.nbytes < 1_010_000
