# The headers, entry points and manual, generated from the tables. A release tarball carries them,
# and uses its copies where there is no Python.

API_GENERATOR = \
  src/api/generate.py \
  src/api/generator/__init__.py \
  src/api/generator/entry_points.py \
  src/api/generator/exports.py \
  src/api/generator/fortran.py \
  src/api/generator/generics.py \
  src/api/generator/headers.py \
  src/api/generator/inlines.py \
  src/api/generator/manual.py \
  src/api/generator/module.py \
  src/api/generator/module_procedures.py \
  src/api/generator/overloads.py \
  src/api/generator/roff.py \
  src/api/generator/routines.py \
  src/api/tables/__init__.py \
  src/api/tables/atomics.py \
  src/api/tables/collectives.py \
  src/api/tables/cray_teams.py \
  src/api/tables/elements.py \
  src/api/tables/files.py \
  src/api/tables/fortran_module.py \
  src/api/tables/irregular.py \
  src/api/tables/memory.py \
  src/api/tables/messaging.py \
  src/api/tables/model.py \
  src/api/tables/more_atomics.py \
  src/api/tables/open_mpi.py \
  src/api/tables/resources.py \
  src/api/tables/rma.py \
  src/api/tables/setup.py \
  src/api/tables/synchronization.py \
  src/api/tables/teams.py \
  src/api/tables/vendors.py \
  src/api/templates/exports.map.in \
  src/api/templates/pshmem.h.in \
  src/api/templates/shmem-compat.h.in \
  src/api/templates/shmem.fh.in \
  src/api/templates/shmem.h.in \
  src/api/templates/shmemx.h.in \
  src/api/templates/weft/inline.h.in \
  src/api/templates/weft/shmem.f90.in \
  src/api/templates/weft/volatile.h.in

API_ENTRY_POINTS = \
  src/api/generated/atomics.cpp \
  src/api/generated/collectives.cpp \
  src/api/generated/extensions.cpp \
  src/api/generated/fortran.cpp \
  src/api/generated/fortran_module.cpp \
  src/api/generated/irregular.cpp \
  src/api/generated/reductions.cpp \
  src/api/generated/rma.cpp \
  src/api/generated/runtime.cpp \
  src/api/generated/synchronization.cpp \
  src/api/generated/vendors.cpp

# The second is where the linker finds it: a tarball's copy lies in the source tree.
API_EXPORTS = src/api/generated/exports.map
EXPORTS = $(firstword $(wildcard $(API_EXPORTS)) $(srcdir)/$(API_EXPORTS))

C_INCLUDES = include/shmem.h include/pshmem.h include/shmemx.h include/shmem-compat.h
FORTRAN_INCLUDES = include/shmem.fh include/shmemx.fh
MPP_FORTRAN_INCLUDES = include/mpp/shmem.fh include/mpp/shmemx.fh

include_HEADERS = $(C_INCLUDES) include/pshmemx.h include/shmem.hpp
dist_man_MANS += man/shmem.hpp.3
pkginclude_HEADERS = \
  include/weft/compiler.h include/weft/constants.h include/weft/extensions.h \
  include/weft/generic.h include/weft/inline.h include/weft/layout.h include/weft/shmem4py.h \
  include/weft/shortcut.h include/weft/unwinding.h include/weft/volatile.h
cxxincludedir = $(pkgincludedir)/cxx
cxxinclude_HEADERS = \
  include/weft/cxx/atomics.hpp \
  include/weft/cxx/bytes.hpp \
  include/weft/cxx/calls.hpp \
  include/weft/cxx/cereal.hpp \
  include/weft/cxx/checkpoints.hpp \
  include/weft/cxx/collection.hpp \
  include/weft/cxx/collectives.hpp \
  include/weft/cxx/encoding.hpp \
  include/weft/cxx/failures.hpp \
  include/weft/cxx/files.hpp \
  include/weft/cxx/futures.hpp \
  include/weft/cxx/held_updates.hpp \
  include/weft/cxx/keyed.hpp \
  include/weft/cxx/lines.hpp \
  include/weft/cxx/maps.hpp \
  include/weft/cxx/messages.hpp \
  include/weft/cxx/objects.hpp \
  include/weft/cxx/reductions.hpp \
  include/weft/cxx/rows.hpp \
  include/weft/cxx/sendable.hpp \
  include/weft/cxx/sequences.hpp \
  include/weft/cxx/short_text.hpp \
  include/weft/cxx/sort.hpp \
  include/weft/cxx/support.h \
  include/weft/cxx/table.hpp \
  include/weft/cxx/transfers.hpp \
  include/weft/cxx/type_names.hpp \
  include/weft/cxx/values.hpp
mppincludedir = $(includedir)/mpp
mppinclude_HEADERS = mpp/shmem.h mpp/pshmem.h mpp/shmemx.h
if HAVE_FORTRAN
include_HEADERS += $(FORTRAN_INCLUDES)
mppinclude_HEADERS += $(MPP_FORTRAN_INCLUDES)
endif

# A compiled module suits only some versions of gfortran, so its folder is named after the version.
# The source is installed too, and oshfort and CMake compile it for any other version.
MODULE_SOURCE = include/weft/shmem.f90
if HAVE_FORTRAN_MODULE
COMPILED_MODULE = include/weft/gfortran-$(GFORTRAN_MAJOR)/shmem.mod
fortranmoduledir = $(pkgincludedir)/gfortran-$(GFORTRAN_MAJOR)
fortranmodule_DATA = $(COMPILED_MODULE)
pkginclude_HEADERS += $(MODULE_SOURCE)
CLEANFILES += $(COMPILED_MODULE)

# gfortran keeps the date of a module that has not changed.
$(COMPILED_MODULE): $(MODULE_SOURCE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FC) -fsyntax-only -J$(@D) $< && touch $@
endif

API_GENERATED = $(C_INCLUDES) include/weft/inline.h include/weft/volatile.h $(FORTRAN_INCLUDES) \
  $(MPP_FORTRAN_INCLUDES) $(MODULE_SOURCE) $(API_ENTRY_POINTS) $(API_EXPORTS) man/man3/aliases
BUILT_SOURCES += $(API_GENERATED)
EXTRA_DIST += $(API_GENERATOR) $(API_ENTRY_POINTS) $(API_EXPORTS) $(MODULE_SOURCE) \
  man/examples man/man3

if HAVE_PYTHON
GENERATE_API = $(PYTHON) -B $(srcdir)/src/api/generate.py .
CLEANFILES += $(API_GENERATED) src/api/generated/stamp man/man3/*.3

src/api/generated/stamp: $(API_GENERATOR) $(srcdir)/man/examples/*
	$(AM_V_GEN)$(GENERATE_API) && touch $@

$(API_GENERATED): src/api/generated/stamp
	@test -e $@ || $(GENERATE_API)

man/man3: man/man3/aliases
	@$(MKDIR_P) $@
endif

# The wrappers in bin/ need mpp/ twins that find the real headers in either tree.
MPP_IN_BUILD = include/mpp/shmem.h include/mpp/pshmem.h include/mpp/shmemx.h
BUILT_SOURCES += $(MPP_IN_BUILD)
CLEANFILES += $(MPP_IN_BUILD)

$(MPP_IN_BUILD):
	$(AM_V_at)$(MKDIR_P) $(@D) && echo '#include <$(@F)>' >$@

# Each line of the aliases file is a page and its other names. There are two thousand of those, so
# the loop writes them without starting a process for each. Old files go first, since one may be a
# link to another page.
API_PAGES = $$($(SED) 's/ \|$$/.3 /g' $<)
install-api-manual: man/man3/aliases uninstall-api-manual
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man3'
	$(INSTALL_DATA) $(<D)/*.3 '$(DESTDIR)$(mandir)/man3'
	(cd '$(DESTDIR)$(mandir)/man3' && umask 022 && while read -r page names; do \
	  for name in $$names; do echo ".so man3/$$page.3" >$$name.3 || exit; done; \
	done) <$<

uninstall-api-manual: man/man3/aliases
	@test ! -d '$(DESTDIR)$(mandir)/man3' || { \
	  pages=$$($(LIST_OWNED) weft '$(DESTDIR)$(mandir)/man3' $(API_PAGES)) && \
	  cd '$(DESTDIR)$(mandir)/man3' && rm -f $$pages; }

install-data-local: install-api-manual
uninstall-local: uninstall-api-manual
.PHONY: install-api-manual uninstall-api-manual
