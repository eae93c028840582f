"""Share independent tasks among this machine's cores, or send them to a cluster."""
