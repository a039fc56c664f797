# make system-NAME: builds Weft on another system, and runs its quick tests there. See run.sh.
# make systems: does so on each system in turn.
# make systems-syntax: only checks that the oldest and the newest compiler accept the source.
# make coarrays-newest: runs the tests of coarrays with the newest gfortran, on this build.

EXTRA_DIST += test/systems/bare.sh test/systems/run.sh

SYSTEMS = debian-11 debian-13 oldest newest clang
# The systems are kept here, so that a second run builds only what has changed.
SYSTEMS_FOLDER = $(abs_builddir)/test/systems/kept
ON_SYSTEM = $(srcdir)/test/systems/run.sh

.PHONY: $(SYSTEMS:%=system-%) systems systems-syntax syntax coarrays-newest
$(SYSTEMS:%=system-%):
	@$(ON_SYSTEM) '$(SYSTEMS_FOLDER)' $(@:system-%=%)
systems:
	@$(MAKE) --no-print-directory --keep-going -j1 $(SYSTEMS:%=system-%)
systems-syntax:
	@+$(ON_SYSTEM) --syntax '$(SYSTEMS_FOLDER)' oldest
	@+$(ON_SYSTEM) --syntax '$(SYSTEMS_FOLDER)' newest

# gfortran's interface to the library changed in version 15. Its linker cannot find this system's
# libraries, which the loader does.
NEWEST_GFORTRAN = $(SYSTEMS_FOLDER)/newest/syntax/environment/bin/gfortran
coarrays-newest: systems-syntax
	@WEFT_FC='$(NEWEST_GFORTRAN) -Wl,--allow-shlib-undefined' $(MAKE) --no-print-directory check \
	  TESTS='$(filter test/features/coarrays/%,$(FEATURE_TESTS))'

# The rest is made in a system's own build tree. To save time, each program is one unit.

SYNTAX_CHECKS = syntax/library syntax/hooks syntax/coarrays syntax/oshrun syntax/oshinfo
CLEANFILES += $(SYNTAX_CHECKS)
syntax: $(SYNTAX_CHECKS)
syntax/library: $(BASE_FILES) $(CORE_FILES) $(DIAGNOSE_FILES) $(API_FILES) $(API_ENTRY_POINTS)
syntax/hooks: $(HOOKS_FILES) $(libweft_accesses_la_SOURCES)
syntax/coarrays: $(COARRAY_FILES)
syntax/oshrun: $(OSHRUN_FILES)
syntax/oshinfo: $(OSHINFO_FILES)
$(SYNTAX_CHECKS): $(filter %.hpp,$(UNITY_FILES)) $(BUILT_SOURCES) Makefile
	$(AM_V_GEN)$(INCLUDE_EACH) $(filter %.cpp,$^) | $(CXX) -xc++ -fsyntax-only - $(DEFS) \
	  $(src_libcore_la_CPPFLAGS) $(src_libdiagnose_la_CPPFLAGS) $(bin_oshrun_CPPFLAGS) \
	  $(LIBRARY_CXXFLAGS)
	$(AM_V_at)$(MKDIR_P) $(@D) && touch $@
