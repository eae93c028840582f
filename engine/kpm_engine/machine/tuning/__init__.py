"""Steps that adjust a Spec to the data before the fit: the width, the largest D, the weights."""
