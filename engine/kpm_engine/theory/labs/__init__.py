"""Provide the labs' mathematics: white noise, and ridge regression with curves as outputs."""
