"""Speed and memory. Run all with `python -m benchmarks`, or some by name."""
