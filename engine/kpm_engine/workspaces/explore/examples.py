"""One scene for each variant, in which it matters."""

from kpm_engine.datasets.sources import Generated, find_source
from kpm_engine.settings import ModelSettings
from kpm_engine.workspaces.explore.settings import Settings, View

# So few labels give no slope to measure, hence the penalty.
FEW_LABELS = Settings(
    source=Generated(name="moons", noise=0.05, size=1_500),
    model=ModelSettings(
        select="slope", penalty=0.05, sigma=0.2, known_labels=8, semi_supervised="alone"
    ),
)
TWO_SCALES = Settings(
    source=find_source("two-scales"),
    model=ModelSettings(select="auto", extra_kernels=(0.08,)),
    view=View(first_function=1),
)
NORM_BOUND = Settings(
    source=Generated(name="moons", noise=0.3, size=150),
    model=ModelSettings(select="slope", sigma=0.5, dim=40, norm_bound=5.0),
    view=View(study="bound"),
)
