"""What every layer shares: array types, messages for the user, cancellation and memory."""
