"""The plots of the Spectrum view."""
