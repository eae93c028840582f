"""What every layer shares: array types, messages for the user, and cancellation."""
