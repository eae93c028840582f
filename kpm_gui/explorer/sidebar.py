"""Build Explore's column of controls."""

from kpm_gui.explorer.data_section import DataSection
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.model_sections import DimensionSection, KernelSection, ShowSection
from kpm_gui.explorer.variant_section import VariantSection
from kpm_gui.widgets.side_panel import SidePanel


class Sidebar(SidePanel):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__()
        self.data = DataSection(document)
        self.kernel = KernelSection(document)
        self.dimension = DimensionSection(document)
        variants = VariantSection(document)
        self.sections = (self.data, self.kernel, self.dimension, variants, ShowSection(document))
        self.fill(self.sections)
        variants.opened.connect(lambda: self.reveal(variants))
