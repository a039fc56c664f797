# Test code is held to the linters, but its warnings never stop a build.
TEST_CXXFLAGS = -std=c++20 -pthread -Wall -Wextra -Wno-subobject-linkage -Wno-unknown-warning-option \
  $(GTEST_CFLAGS)

# Tests find the tools of this build first on their PATH.
AM_TESTS_ENVIRONMENT = \
  export PATH='$(abs_builddir)/bin':"$$PATH" PYTHONDONTWRITEBYTECODE=1 \
    PYTHONPATH='$(abs_srcdir)/test/features/support:$(abs_srcdir)/test/features' \
    WEFT_BUILD='$(abs_builddir)' WEFT_SOURCE='$(abs_srcdir)';
TEST_EXTENSIONS = .py .job
PY_LOG_COMPILER = $(PYTHON)

include test/unit/Makefile.mk
include test/strict/Makefile.mk
include test/job/Makefile.mk
include test/features/Makefile.mk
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

EXTRA_DIST += test/protocol/test_protocol.py \
  test/protocol/credit.pml test/protocol/datagrams.pml test/protocol/flow.pml \
  test/protocol/stream.pml test/protocol/wake_up.pml
if HAVE_PYTHON
TESTS += test/protocol/test_protocol.py
endif

# make check in two parts. The slow one has the models of NICs and protocols, soaks and faults.
SLOW_TESTS = $(foreach model,verbs cxi efa psm3 opx frugal,test/job/$(model)%) \
  test/job/tcp-8.job test/job/hosts+checked-3.job test/job/hosts+relayed% test/bench/% \
  test/protocol/% test/weak_memory/% test/hosts/lossy% test/hosts/test_datagrams.py \
  test/hosts/test_faults.py test/hosts/test_networks.py test/hosts/test_slurm.py \
  $(addprefix test/features/,am/test_connections.py extensions/test_growth.py fabric/test_cards.py \
    io/test_random_files.py runtime/test_limits.py runtime/test_soak.py)
.PHONY: check-quick check-slow
check-quick:
	$(MAKE) -j1 check TESTS='$(filter-out $(SLOW_TESTS),$(TESTS))'
check-slow:
	$(MAKE) -j1 check TESTS='$(filter $(SLOW_TESTS),$(TESTS))'

# The tests that have a long form, in that form.
SOAK_TESTS = $(filter test/hosts/lossy%,$(TESTS)) test/hosts/test_datagrams.py \
  $(addprefix test/features/,am/test_connections.py diagnose/test_races.py io/test_random_files.py \
    runtime/test_limits.py runtime/test_soak.py)
.PHONY: soak
soak:
	WEFT_TEST_SOAK=1 WEFT_TEST_SEEDS=1-20 WEFT_TEST_FETCH_ADDS=1000000 $(MAKE) -j1 check VERBOSE=1 \
	  TESTS='$(SOAK_TESTS)'
