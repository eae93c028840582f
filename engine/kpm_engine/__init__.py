"""The Kernel Projection Machine. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kpm_engine.estimators.classifier import KPMClassifier
    from kpm_engine.estimators.displays import BoundaryDisplay, EigenfunctionDisplay, RiskDisplay
    from kpm_engine.estimators.generators import make_data, true_spectrum
    from kpm_engine.estimators.kernel_spectrum import KernelSpectrum
    from kpm_engine.estimators.model import Model, load
    from kpm_engine.estimators.operator_ridge import OperatorRidge
    from kpm_engine.estimators.regressor import KPMRegressor

__all__ = [
    "BoundaryDisplay",
    "EigenfunctionDisplay",
    "KPMClassifier",
    "KPMRegressor",
    "KernelSpectrum",
    "Model",
    "OperatorRidge",
    "RiskDisplay",
    "load",
    "make_data",
    "true_spectrum",
]
_HOMES = {
    "classifier": ["KPMClassifier"],
    "displays": ["BoundaryDisplay", "EigenfunctionDisplay", "RiskDisplay"],
    "generators": ["make_data", "true_spectrum"],
    "kernel_spectrum": ["KernelSpectrum"],
    "model": ["Model", "load"],
    "operator_ridge": ["OperatorRidge"],
    "regressor": ["KPMRegressor"],
}


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the window should not wait for.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"kpm_engine.estimators.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
