"""From points, labels and settings to a fitted model, with its doubts."""
