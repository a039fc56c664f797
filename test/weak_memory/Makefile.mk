# The lock-free parts under a weak memory model. The test compiles its own program.

EXTRA_DIST += \
  test/weak_memory/atomic.hpp \
  test/weak_memory/checker.cpp \
  test/weak_memory/checker.hpp \
  test/weak_memory/product.hpp \
  test/weak_memory/scenarios.cpp \
  test/weak_memory/scenarios/doorbell.hpp \
  test/weak_memory/scenarios/express.hpp \
  test/weak_memory/scenarios/inbox.hpp \
  test/weak_memory/scenarios/locks.hpp \
  test/weak_memory/scenarios/numbered.hpp \
  test/weak_memory/scenarios/peer_set.hpp \
  test/weak_memory/system.cpp \
  test/weak_memory/test_orderings.py

if HAVE_PYTHON
TESTS += test/weak_memory/test_orderings.py
endif
