"""The variants of the machine from the thesis, each in a module of its own."""
