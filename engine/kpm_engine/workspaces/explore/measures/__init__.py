"""How the model on show does on rows that it has not seen."""
