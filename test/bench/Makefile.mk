# make bench PEERS='NAME=PREFIX ...' BENCH_FLAGS='...'
#
# Times this build against other OpenSHMEM installations. BENCH_FLAGS=--help lists the options.
# make bench-scale shows how costs grow with PEs, hosts and requests.
# make bench-coarrays times coarrays against Debian's OpenCoarrays, and also takes BENCH_FLAGS.

.PHONY: bench bench-coarrays bench-scale
bench: all
	@PYTHONPATH='$(abs_srcdir)/test/bench' PYTHONDONTWRITEBYTECODE=1 \
	  $(PYTHON) -m driver --weft '$(abs_builddir)' $(BENCH_FLAGS) $(PEERS)

bench-coarrays: all
	@PYTHONPATH='$(abs_srcdir)/test/bench' PYTHONDONTWRITEBYTECODE=1 \
	  $(PYTHON) -m driver.coarrays --weft '$(abs_builddir)' $(BENCH_FLAGS)

check_PROGRAMS += test/bench/simulated_hosts
test_bench_simulated_hosts_SOURCES = test/bench/scale/simulated_hosts.cpp
test_bench_simulated_hosts_CXXFLAGS = $(TEST_CXXFLAGS)
test_bench_simulated_hosts_LDADD = src/libcore.la

bench-scale: all
	@$(MAKE) -s test/bench/simulated_hosts
	@PYTHONPATH='$(abs_srcdir)/test/bench' PYTHONDONTWRITEBYTECODE=1 \
	  $(PYTHON) -m driver.scale '$(abs_builddir)'

EXTRA_DIST += test/bench/scale/requests.c test/bench/scale/scatter.c
EXTRA_DIST += test/bench/driver test/bench/program test/bench/test_bench.py

if HAVE_PYTHON
TESTS += test/bench/test_bench.py
endif
