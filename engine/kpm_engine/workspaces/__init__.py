"""From settings to snapshots for the window: cached stages on a worker thread."""
