# Tests on hosts that on-hosts makes. Each is skipped, with a notice, without root or its launcher.

EXTRA_DIST += test/hosts/on-hosts test/hosts/ssh test/hosts/with-slurm test/hosts/launchers.py \
  test/hosts/fault_support.py test/hosts/udp_link.py test/hosts/test_datagrams.py $(HOST_TESTS)
HOST_TESTS = test/hosts/test_mpirun.py test/hosts/test_prterun.py test/hosts/test_slurm.py \
  test/hosts/test_hydra.py test/hosts/test_faults.py test/hosts/test_mpi.py test/hosts/test_mpich.py \
  test/hosts/test_files.py
HOST_TESTS += test/hosts/test_beside_mpi.py
HOST_TESTS += test/hosts/test_site_hosts.py
HOST_TESTS += test/hosts/test_networks.py

# The job suite. As in test/job, these are names that launch.sh reads.
HOST_CONFIGURATIONS = test/hosts/two-hosts-4.job test/hosts/three-hosts-3.job \
  test/hosts/lossy-hosts-4.job test/hosts/lossy-hosts+relayed-4.job
$(HOST_CONFIGURATIONS):

if HAVE_PYTHON
TESTS += $(HOST_TESTS)
if HAVE_GTEST
TESTS += $(HOST_CONFIGURATIONS) test/hosts/test_datagrams.py
endif
endif

# Grid Engine's daemons are slow to start, so its test is not part of `make check`.
EXTRA_DIST += test/hosts/with-grid-engine test/hosts/test_grid_engine.py
.PHONY: grid-engine
grid-engine: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) $(srcdir)/test/hosts/test_grid_engine.py
