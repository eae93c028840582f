"""The Kernel Projection Machine. `KPMClassifier` and `KernelSpectrum` are the public names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kpm_engine.estimator import KPMClassifier
    from kpm_engine.transformer import KernelSpectrum

__all__ = ["KPMClassifier", "KernelSpectrum"]
_HOMES = {"KPMClassifier": "estimator", "KernelSpectrum": "transformer"}


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the window should not wait for.
    if name in _HOMES:
        return getattr(import_module(f"kpm_engine.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
