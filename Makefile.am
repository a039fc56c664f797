# One non-recursive build. Each folder's Makefile.mk adds to the variables begun here.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/src -Iinclude -I$(srcdir)/include $(FMT_CFLAGS)
AM_CXXFLAGS = -std=c++20 -pthread $(WARNINGS) -Wno-subobject-linkage -Wno-unknown-warning-option

bin_PROGRAMS =
bin_SCRIPTS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
noinst_SCRIPTS =
check_PROGRAMS =
check_LTLIBRARIES =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
MAINTAINERCLEANFILES =
TESTS =
EXTRA_DIST = README.md CHANGELOG.md docs quickstart environment.yml $(UNITY_FILES)

# Most of a compiler's time goes on the standard headers, so a folder is compiled as one unit:
# unity/src/job.cpp includes each source of UNITY_FILES that lies under src/job. Names in unnamed
# namespaces must therefore differ between files. A unit is rewritten only if its list has changed.
UNITY_FILES =
INCLUDE_EACH = printf '\#include "%s"\n'
unity/%.cpp: Makefile
	@$(MKDIR_P) $(@D) && $(INCLUDE_EACH) $(filter $*/%.cpp,$(UNITY_FILES)) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi
.PRECIOUS: unity/%.cpp
CLEANFILES += unity/*.cpp unity/*/*.cpp unity/*/*/*.cpp

include src/Makefile.mk
include src/diagnose/Makefile.mk
include src/api/Makefile.mk
include src/hooks/Makefile.mk
include src/coarrays/Makefile.mk
include src/tools/Makefile.mk
include oshrun/Makefile.mk
include share/Makefile.mk
include examples/Makefile.mk
include test/Makefile.mk

# A folder in EXTRA_DIST also brings the build tree's folder of that name, with any test logs in it.
dist-hook:
	! find '$(distdir)' -name '*.log' -o -name '*.trs' | grep .
