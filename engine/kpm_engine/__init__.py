"""The Kernel Projection Machine. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kpm_engine.estimators.classifier import KPMClassifier
    from kpm_engine.estimators.kernel_spectrum import KernelSpectrum
    from kpm_engine.estimators.operator_ridge import OperatorRidge
    from kpm_engine.estimators.regressor import KPMRegressor

__all__ = ["KPMClassifier", "KPMRegressor", "KernelSpectrum", "OperatorRidge"]
_HOMES = {
    "KPMClassifier": "estimators.classifier",
    "KPMRegressor": "estimators.regressor",
    "KernelSpectrum": "estimators.kernel_spectrum",
    "OperatorRidge": "estimators.operator_ridge",
}


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the window should not wait for.
    if name in _HOMES:
        return getattr(import_module(f"kpm_engine.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
