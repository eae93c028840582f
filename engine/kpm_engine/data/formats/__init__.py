"""Each file format, read into one `Table`."""
