# make bench PEERS='NAME=PREFIX ...' BENCH_FLAGS='...'
#
# Times this build against other OpenSHMEM installations. BENCH_FLAGS=--help lists the options.

.PHONY: bench
bench: all
	@PYTHONPATH='$(abs_srcdir)/test/bench' PYTHONDONTWRITEBYTECODE=1 \
	  $(PYTHON) -m driver --weft '$(abs_builddir)' $(BENCH_FLAGS) $(PEERS)

EXTRA_DIST += test/bench/driver test/bench/program test/bench/test_bench.py

if HAVE_PYTHON
TESTS += test/bench/test_bench.py
endif
