# Build rules of test/unit.
