# One GoogleTest program for the parts of the library that need no job.

test_unit_suite_SOURCES = test/unit/collectives/costs.cpp test/unit/collectives/results.cpp
nodist_test_unit_suite_SOURCES = unity/test/unit.cpp
UNITY_FILES += $(UNIT_FILES)
UNIT_FILES = \
  test/unit/am/active_messages.cpp \
  test/unit/am/neighbour.cpp \
  test/unit/am/routes.cpp \
  test/unit/am/termination.cpp \
  test/unit/base/settings.cpp \
  test/unit/base/size_rules.cpp \
  test/unit/base/text.cpp \
  test/unit/base/waiting.cpp \
  test/unit/diagnose/intervals.cpp \
  test/unit/diagnose/reports.cpp \
  test/unit/fabric/datagrams.cpp \
  test/unit/fabric/large_batches.cpp \
  test/unit/fabric/poll_rota.cpp \
  test/unit/fabric/providers.cpp \
  test/unit/fabric/raw_endpoint.cpp \
  test/unit/fabric/records.cpp \
  test/unit/fabric/stream.cpp \
  test/unit/fabric/tuning.cpp \
  test/unit/io/store.cpp \
  test/unit/job/address_ring.cpp \
  test/unit/job/group_limits.cpp \
  test/unit/job/neighbourhood.cpp \
  test/unit/main.cpp \
  test/unit/memory/arena.cpp \
  test/unit/memory/heap_size.cpp \
  test/unit/memory/numa.cpp \
  test/unit/memory/system_sizes.cpp \
  test/unit/node/copy.cpp \
  test/unit/node/inbox.cpp \
  test/unit/p2p/messages.cpp \
  test/unit/progress/alarm.cpp \
  test/unit/progress/hold.cpp \
  test/unit/rma/members.cpp \
  test/unit/support/cluster.cpp \
  test/unit/support/cluster.hpp \
  test/unit/support/crowd.hpp \
  test/unit/support/operations.hpp \
  test/unit/support/simulation.cpp \
  test/unit/support/simulation.hpp \
  test/unit/support/wire.cpp \
  test/unit/support/wire.hpp
test_unit_suite_CPPFLAGS = $(AM_CPPFLAGS) $(LIBFABRIC_CFLAGS)
test_unit_suite_CXXFLAGS = $(TEST_CXXFLAGS) -fopenmp-simd
test_unit_suite_LDADD = src/libdiagnose.la src/libcore.la $(GTEST_LIBS)

# Optimising GoogleTest's macros takes far longer than running them.
unity/test/%-unit.$(OBJEXT): override CXXFLAGS += -O0 -g1
# These do real work, on thousands of ranks.
test/unit/collectives/suite-%.$(OBJEXT): override CXXFLAGS += -O1 -g1

if HAVE_GTEST
check_PROGRAMS += test/unit/suite
TESTS += test/unit/suite
endif
