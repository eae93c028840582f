"""What all sources share whose rows have no split or scale of their own."""

from dataclasses import replace

from msgspec import Struct

from kpm_engine.datasets.dataset import Dataset, Groups
from kpm_engine.runtime.messages import require_number, require_whole

LARGEST_TEST_SHARE = 0.9
USUAL_TEST_SHARE = 0.3


class Tabular(Struct, frozen=True, kw_only=True, tag=True):
    name: str
    classes: Groups = ()
    test_share: float = 0.0
    seed: int = 1
    standardize: bool = True

    def _split(self, data: Dataset) -> Dataset:
        require_number("test share", self.test_share, 0, LARGEST_TEST_SHARE)
        require_whole("seed", self.seed, 0)
        return data.with_test_share(self.test_share, self.seed)

    def _scaled(self, data: Dataset, title: str) -> Dataset:
        data = data.standardized() if self.standardize and len(data.x) else data
        return replace(data, title=title, seed=self.seed, is_table=True)
