# Jobs on the real verbs stack.
#
#   make rdma        on Soft-RoCE, in an emulated machine
#   make rdma-card   on this machine's card, or between the two hosts of WEFT_TEST_RDMA_HOSTS=a,b
#
# With WEFT_TEST_RDMA_FULL=1, either runs the whole job suite in every mode.

EXTRA_DIST += test/rdma/init test/rdma/make-image test/rdma/on-soft-roce test/rdma/test_rdma.py

# Built here, since a compiler takes minutes under emulation.
RDMA_NAMES = card bucket_sort heat hello random_access shortest_paths work_queue
RDMA_NEEDS = $(RDMA_NAMES:%=test/rdma/%) test/job/suite bin/oshrun bin/oshinfo
RDMA_COMPILE = $(MKDIR_P) $(@D) && bin/$(if $(filter %.c,$<),oshcc,oshc++) -O2 $< -o $@ -lm
CLEANFILES += $(RDMA_NAMES:%=test/rdma/%) test/rdma/image/kernel test/rdma/image/initramfs

test/rdma/%: test/features/fabric/%.c $(WRAPPERS) libweft.la
	$(AM_V_GEN)$(RDMA_COMPILE)
test/rdma/%: examples/%.c $(WRAPPERS) libweft.la
	$(AM_V_GEN)$(RDMA_COMPILE)
test/rdma/%: examples/%.cpp $(WRAPPERS) libweft.la
	$(AM_V_GEN)$(RDMA_COMPILE)

.PHONY: rdma rdma-card rdma-programs
rdma-programs: all
	@$(MAKE) -s $(AM_MAKEFLAGS) $(RDMA_NEEDS)
rdma: rdma-programs
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/test/rdma/on-soft-roce $(PYTHON) $(srcdir)/test/rdma/test_rdma.py
rdma-card: rdma-programs
	@$(AM_TESTS_ENVIRONMENT) $(PYTHON) $(srcdir)/test/rdma/test_rdma.py
