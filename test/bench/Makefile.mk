# Build rules of test/bench.
