"""The command line. No sub-command needs a screen."""
