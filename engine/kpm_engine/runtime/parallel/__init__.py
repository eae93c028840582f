"""Independent tasks, shared among this machine's cores or sent to a cluster."""
