# Test code is held to the linters, but its warnings never stop a build.
TEST_CXXFLAGS = -std=c++20 -pthread -Wall -Wextra $(GTEST_CFLAGS)

# Tests find the tools of this build first on their PATH.
AM_TESTS_ENVIRONMENT = \
  export PATH='$(abs_builddir)/bin':"$$PATH" PYTHONDONTWRITEBYTECODE=1 \
    WEFT_BUILD='$(abs_builddir)' WEFT_SOURCE='$(abs_srcdir)';
TEST_EXTENSIONS = .py .job
PY_LOG_COMPILER = $(PYTHON)

include test/unit/Makefile.mk
include test/strict/Makefile.mk
include test/job/Makefile.mk
include test/tools/Makefile.mk
include test/hosts/Makefile.mk
include test/bench/Makefile.mk
