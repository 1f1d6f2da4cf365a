"""Speed and quality beside a peer, in one run: ``python -m benchmarks [name ...]`` from a checkout."""
