"""Where points come from: generators, bundled sets, benchmarks and files."""
