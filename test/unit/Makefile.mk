# One GoogleTest program for the parts of the library that need no job.

test_unit_suite_SOURCES = \
  test/unit/arena.cpp \
  test/unit/group_limits.cpp \
  test/unit/heap_size.cpp \
  test/unit/mailbox.cpp \
  test/unit/main.cpp \
  test/unit/members.cpp \
  test/unit/neighbourhood.cpp \
  test/unit/numa.cpp \
  test/unit/settings.cpp \
  test/unit/size_rules.cpp \
  test/unit/text.cpp
test_unit_suite_CXXFLAGS = $(TEST_CXXFLAGS)
test_unit_suite_LDADD = src/libcore.la $(GTEST_LIBS)

# Optimising GoogleTest's macros takes far longer than running them.
test/unit/%.$(OBJEXT): override CXXFLAGS += -O0 -g1

if HAVE_GTEST
check_PROGRAMS += test/unit/suite
TESTS += test/unit/suite
endif
