"""The Kernel Projection Machine. `KPMClassifier` is the only public name."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kpm_engine.estimator import KPMClassifier

__all__ = ["KPMClassifier"]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the window should not wait for.
    if name == "KPMClassifier":
        from kpm_engine.estimator import KPMClassifier

        return KPMClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
