# make sanitize: tests a library and an oshrun that are built with sanitizers.
#
# Each is compiled as one unit, to save time. The tests' own objects are reused.

SANITIZED = test/sanitizers/address test/sanitizers/thread
EXTRA_DIST += test/sanitizers/run.sh test/sanitizers/thread.supp \
  test/sanitizers/symmetric_memory.cpp

test/sanitizers/address/%: SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all
test/sanitizers/thread/%: SANITIZE = -fsanitize=thread
SANITIZED_LINK = $(CXX) -pthread $(SANITIZE) $(LDFLAGS) -o $@
SANITIZED_COMPILE = $(MKDIR_P) $(@D) && $(INCLUDE_EACH) $(filter %.cpp,$^) | \
  $(CXX) -xc++ -c - -o $@ -O0 -g1 -w -fPIC -D_GLIBCXX_ASSERTIONS $(SANITIZE) $(DEFS) \
    $(LIBRARY_CXXFLAGS) $(src_libcore_la_CPPFLAGS) $(src_libdiagnose_la_CPPFLAGS)
SANITIZED_LIBS = $(JEMALLOC_LINK:.lo=.o) $(HWLOC_LIBS) $(FMT_LIBS) -ldl

test/sanitizers/%/library.o: $(BASE_FILES) $(CORE_FILES) \
  $(DIAGNOSE_FILES) $(API_FILES) $(API_ENTRY_POINTS) libweft.la
	$(AM_V_GEN)$(SANITIZED_COMPILE)
test/sanitizers/%/oshrun.o: $(BASE_FILES) $(OSHRUN_FILES)
	$(AM_V_GEN)$(SANITIZED_COMPILE)

test/sanitizers/%/libweft.so: test/sanitizers/%/library.o
	$(AM_V_GEN)$(SANITIZED_LINK) -shared $< $(SANITIZED_LIBS)
test/sanitizers/%/suite: test/sanitizers/%/libweft.so test/job/suite \
  test/sanitizers/symmetric_memory.cpp
	$(AM_V_GEN)$(SANITIZED_LINK) $(test_job_suite_OBJECTS) '$(abs_builddir)/$<' \
	  $(if $(filter thread,$*),$(AM_CPPFLAGS) $(TEST_CXXFLAGS) $(filter %.cpp,$^)) $(GTEST_LIBS)
test/sanitizers/%/unit: test/sanitizers/%/library.o test/unit/suite
	$(AM_V_GEN)$(SANITIZED_LINK) $< $(test_unit_suite_OBJECTS) $(SANITIZED_LIBS) $(GTEST_LIBS)
test/sanitizers/%/oshrun: test/sanitizers/%/oshrun.o
	$(AM_V_GEN)$(SANITIZED_LINK) $< $(PMIX_LIBS) $(HWLOC_LIBS) $(FMT_LIBS) -lutil

.PHONY: sanitized sanitize
sanitized: $(foreach file,library.o libweft.so suite oshrun.o oshrun,$(SANITIZED:%=%/$(file))) \
  test/sanitizers/address/unit test/strict/libstrict-fi.la test/features/oshrun/stand_in_pe
sanitize: sanitized
	@$(AM_TESTS_ENVIRONMENT) PYTHON='$(PYTHON)' $(srcdir)/test/sanitizers/run.sh

clean-local:
	rm -rf $(SANITIZED)
