# Test code is held to the linters, but its warnings never stop a build.
TEST_CXXFLAGS = -std=c++20 -pthread -Wall -Wextra -Wno-subobject-linkage -Wno-unknown-warning-option \
  $(GTEST_CFLAGS)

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
include test/rdma/Makefile.mk
include test/bench/Makefile.mk
include test/fuzz/Makefile.mk
include test/mutants/Makefile.mk
include test/weak_memory/Makefile.mk
include test/systems/packages.mk
include test/sanitizers/Makefile.mk
include test/aarch64/Makefile.mk
include test/systems/Makefile.mk

EXTRA_DIST += test/protocol
if HAVE_PYTHON
TESTS += test/protocol/test_protocol.py
endif

# make check in two parts. The slow one has the models of NICs and protocols, soaks and faults.
SLOW_TESTS = $(foreach model,verbs cxi efa psm3 opx frugal,test/job/$(model)%) \
  test/job/tcp-8.job test/job/hosts+checked-3.job test/tools/test_cards.py test/protocol/% \
  test/tools/test_soak.py test/tools/test_limits.py test/hosts/lossy% test/bench/% \
  test/hosts/test_datagrams.py test/hosts/test_faults.py test/hosts/test_networks.py \
  test/hosts/test_slurm.py test/tools/test_random_files.py test/tools/test_growth.py \
  test/tools/test_connections.py test/job/hosts+relayed% test/weak_memory/%
.PHONY: check-quick check-slow
check-quick:
	$(MAKE) -j1 check TESTS='$(filter-out $(SLOW_TESTS),$(TESTS))'
check-slow:
	$(MAKE) -j1 check TESTS='$(filter $(SLOW_TESTS),$(TESTS))'

# The tests that have a long form, in that form.
SOAK_TESTS = test/tools/test_soak.py test/tools/test_limits.py test/hosts/lossy-hosts-4.job \
  test/hosts/test_datagrams.py test/tools/test_races.py test/tools/test_random_files.py
.PHONY: soak
soak:
	WEFT_TEST_SOAK=1 WEFT_TEST_SEEDS=1-20 WEFT_TEST_FETCH_ADDS=1000000 $(MAKE) -j1 check VERBOSE=1 \
	  TESTS='$(SOAK_TESTS)'
