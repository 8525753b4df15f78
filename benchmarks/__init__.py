"""Benchmarks, run by scripts/benchmark: `targets` races the peers, and `wide` times every feature."""
