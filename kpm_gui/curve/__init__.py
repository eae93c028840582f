"""The slope heuristic on a table of models from any method."""
