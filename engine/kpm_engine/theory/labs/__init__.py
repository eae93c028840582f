"""The mathematics of the two labs: white noise, and ridge regression with curves as outputs."""
