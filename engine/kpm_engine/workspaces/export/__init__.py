"""Export figures, the numbers behind them, the data, and a script."""
