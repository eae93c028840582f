"""What leaves the program: figures, the numbers behind them, the data, and a script."""
