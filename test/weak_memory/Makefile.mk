# The lock-free parts under a weak memory model. The test compiles its own program.

EXTRA_DIST += test/weak_memory
if HAVE_PYTHON
TESTS += test/weak_memory/test_orderings.py
endif
