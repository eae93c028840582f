"""Where points come from: generators, bundled sets, benchmarks, files and paintings."""
