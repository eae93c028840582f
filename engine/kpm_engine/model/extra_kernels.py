"""How a further kernel is written: a width, a name, or both as "name:width"."""

from kpm_engine.basis.kernels import KERNELS, Kernel
from kpm_engine.runtime.messages import SettingError

MAX_EXTRA_KERNELS = 5

Entry = float | str


def entry_of(text: str) -> Entry:
    try:
        return float(text)
    except ValueError:
        return text


def entries_text(entries: tuple[Entry, ...]) -> str:
    return " ".join(entry if isinstance(entry, str) else f"{entry:g}" for entry in entries)


def name_and_width(entry: Entry, first_name: str) -> tuple[str, float | None]:
    """A bare width is of the first kernel's kind. A bare name has no width of its own."""
    name, width = first_name, entry
    if isinstance(entry, str):
        name, colon, text = entry.partition(":")
        if name in KERNELS and not colon:
            return name, None
        width = entry_of(text)
    if name not in KERNELS or isinstance(width, str):
        raise SettingError(
            "extra_kernels",
            f"must be widths, names ({', '.join(KERNELS)}) or name:width, not {entry!r}.",
        )
    if "sigma" not in KERNELS[name].parameters():
        raise SettingError("extra_kernels", f"cannot give the {name} kernel a width.")
    return name, width


def kernel_label(kernel: Kernel, among: tuple[Kernel, ...]) -> str:
    """Short enough to stand beside a curve, and enough to tell it from those that it is among."""
    sigma = getattr(kernel, "sigma", None)
    if sigma is None:
        return kernel.title
    is_alike = {type(other) for other in among} == {type(kernel)}
    return f"σ = {sigma:.3g}" if is_alike else f"{kernel.title[:3]}. σ {sigma:.3g}"
