# Tests that use Weft as a user does, through its commands. Each folder has one feature's tests, and
# the programs that they compile.

FEATURE_TESTS = \
  test/features/am/test_connections.py test/features/am/test_message_layer.py \
  test/features/api/test_cray_teams.py test/features/api/test_errors.py \
  test/features/api/test_headers.py test/features/api/test_inline.py \
  test/features/api/test_released_symbols.py test/features/api/test_two_libraries.py \
  test/features/coarrays/test_diagnosis.py test/features/coarrays/test_endings.py \
  test/features/coarrays/test_random.py test/features/coarrays/test_values.py \
  test/features/cxx/test_cxx_data.py \
  test/features/cxx/test_cxx_layer.py test/features/cxx/test_cxx_safety.py \
  test/features/diagnose/test_check.py test/features/diagnose/test_hangs.py \
  test/features/diagnose/test_profile.py test/features/diagnose/test_races.py \
  test/features/diagnose/test_thread_sanitizer.py test/features/diagnose/test_troubled_jobs.py \
  test/features/docs/test_data_examples.py \
  test/features/docs/test_examples.py test/features/docs/test_layers.py \
  test/features/docs/test_manual.py test/features/docs/test_tutorial.py \
  test/features/extensions/test_endings.py test/features/extensions/test_extensions.py \
  test/features/extensions/test_growth.py test/features/extensions/test_irregular.py \
  test/features/fabric/test_cards.py test/features/fabric/test_providers.py \
  test/features/fabric/test_trust.py \
  test/features/fortran/test_fortran.py test/features/fortran/test_fortran_temporaries.py \
  test/features/fortran/test_module.py \
  test/features/installing/test_configure.py test/features/installing/test_installation.py \
  test/features/io/test_files.py test/features/io/test_random_files.py \
  test/features/job/test_pmi.py test/features/job/test_ptracer.py \
  test/features/memory/test_memory.py test/features/memory/test_programs.py \
  test/features/memory/test_sandboxes.py test/features/memory/test_scale.py \
  test/features/oshinfo/test_oshinfo.py \
  test/features/oshrun/test_ending.py test/features/oshrun/test_hosts.py \
  test/features/oshrun/test_last_output.py test/features/oshrun/test_launchers.py \
  test/features/oshrun/test_sites.py test/features/oshrun/test_start.py \
  test/features/oshrun/test_streams.py \
  test/features/rma/test_batching.py \
  test/features/runtime/test_guest.py test/features/runtime/test_lifecycle.py \
  test/features/runtime/test_limits.py test/features/runtime/test_soak.py \
  test/features/runtime/test_users_tools.py \
  test/features/wrappers/test_wrappers.py

if HAVE_PYTHON
TESTS += $(FEATURE_TESTS)
installcheck-local:
	$(AM_TESTS_ENVIRONMENT) WEFT_PREFIX='$(prefix)' $(PYTHON) \
	  $(srcdir)/test/features/installing/test_installation.py
endif

# Naming the folders would also ship the logs that the build tree has under those names.
FEATURE_FILES = $(patsubst $(srcdir)/%,%,$(wildcard $(foreach suffix,c cpp f f90 F90 h hpp py txt weft, \
  $(srcdir)/test/features/*/*.$(suffix) $(srcdir)/test/features/*/*/*.$(suffix))))
EXTRA_DIST += $(FEATURE_FILES)

check_PROGRAMS += test/features/oshrun/stand_in_pe
test_features_oshrun_stand_in_pe_SOURCES = test/features/oshrun/stand_in_pe.cpp
test_features_oshrun_stand_in_pe_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
test_features_oshrun_stand_in_pe_CXXFLAGS = $(TEST_CXXFLAGS)
test_features_oshrun_stand_in_pe_LDADD = src/libbase.la $(PMIX_LIBS)
