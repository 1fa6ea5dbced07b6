"""Problems of the kinds that users bring, with exact answers and fair baselines: docs/benchmarks/suite.md."""
