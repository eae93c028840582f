"""How much memory a fit takes at most, so that one that cannot fit is refused before it starts."""

from kpm_engine.basis.eigenfunctions import basis_bytes
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.runtime.memory import require_memory
from kpm_engine.settings import ModelSettings

WORKING_COLUMNS = 30  # margins, weights, multipliers and the like, each as long as the data


def check_memory(settings: ModelSettings, data: Dataset, size: int) -> None:
    """`size` is the basis's. Call it before the basis is made, whose memory it counts."""
    (n, features), rule = data.x.shape, settings.rule
    folds = 0 if settings.is_set_by_hand else rule.bases_kept
    columns = WORKING_COLUMNS + 2 * len(data.class_names) + folds * (size + features + 4)
    advice = "choose a rule that does not cross-validate" if folds > 1 else "lower the largest D"
    spanned = n + len(data.x_unlabelled) * bool(settings.semi_supervised)
    copies = 1 + len(settings.extra_kernels) + settings.joins_kernels
    functions = basis_bytes(spanned, size) + 8 * spanned * size * (copies - 1) * (1 + folds)
    require_memory(functions + 8 * n * columns, "A fit", spanned, advice)
