"""The stages behind the Spectrum view."""
