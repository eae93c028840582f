"""Methods run over many splits of many data sets, and the thesis's tables."""
