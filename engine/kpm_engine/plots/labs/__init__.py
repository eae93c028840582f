"""The labs' plots."""
