"""What each plot holds, described without a drawing library."""
