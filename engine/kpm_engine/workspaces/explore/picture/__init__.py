"""The main picture: the boundary or the fitted function, over the points."""
