# The compiler wrappers. One template gives those in bin/, which use the build tree, and the
# installed ones, which are written at install time because only then are the folders final.

FILL_IN_BUILD = \
  -e 's|%pkgdatadir%|$(abs_builddir)/src/hooks|' \
  -e 's|%bindir%|$(abs_builddir)/bin|' -e 's|%libdir%|$(abs_builddir)/.libs|' \
  -e 's|%includedir%|$(abs_builddir)/include|' -e 's|%source_includedir%|$(abs_srcdir)/include|'
FILL_INSTALLED = \
  -e 's|%pkgdatadir%|$(pkgdatadir)|' \
  -e 's|%bindir%|$(bindir)|' -e 's|%libdir%|$(libdir)|' -e 's|%mandir%|$(mandir)|' \
  -e 's|%includedir%|$(includedir)|' -e 's|%source_includedir%||' \
  -e 's|%datadir%|$(datadir)|' -e 's|%docdir%|$(docdir)|' \
  -e 's|%prefix%|$(prefix)|' -e 's|%version%|$(VERSION)|'

# $(call WRAPPER,NAME,FOLDERS) prints a wrapper.
WRAPPER_TEMPLATE = $(srcdir)/src/tools/wrappers/wrapper.sh.in
WRAPPER_COMPILER = $(if $(filter oshcc,$1),CC,$(if $(filter oshfort,$1),FC,CXX))
WRAPPER = $(SED) -e 's|%compiler%|$($(WRAPPER_COMPILER))|' \
  -e 's|WEFT_LANGUAGE|WEFT_$(WRAPPER_COMPILER)|' -e 's|%language%|$(WRAPPER_COMPILER)|' \
  -e 's|%language_flags%|$(if $(filter oshfort,$1),$(FORTRAN_FLAGS))|' $2 $(WRAPPER_TEMPLATE)

WRAPPERS = bin/oshcc bin/oshc++ bin/oshCC bin/oshcxx
dist_man_MANS += man/oshcc.1 man/oshc++.1 man/oshCC.1 man/oshcxx.1
if HAVE_FORTRAN
WRAPPERS += bin/oshfort
dist_man_MANS += man/oshfort.1
endif
noinst_SCRIPTS += $(WRAPPERS)
CLEANFILES += $(WRAPPERS)
EXTRA_DIST += src/tools/wrappers/wrapper.sh.in

$(WRAPPERS): $(WRAPPER_TEMPLATE) Makefile
	$(AM_V_GEN)$(MKDIR_P) bin && $(call WRAPPER,$(@F),$(FILL_IN_BUILD)) >$@ && chmod +x $@

# Old files go first: one may be a link to another installation's wrapper.
install-wrappers: uninstall-wrappers
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	$(foreach name,$(WRAPPERS:bin/%=%), \
	  $(call WRAPPER,$(name),$(FILL_INSTALLED)) >'$(DESTDIR)$(bindir)/$(name)' &&) \
	cd '$(DESTDIR)$(bindir)' && chmod 755 $(WRAPPERS:bin/%=%)

uninstall-wrappers:
	$(call REMOVE_OWN,$(bindir),$(WRAPPERS:bin/%=%))

install-exec-local: install-wrappers
uninstall-local: uninstall-wrappers
.PHONY: install-wrappers uninstall-wrappers

# oshinfo describes this host with its own copy of the lower layers, and runs --test through
# libweft.so as any program does. libtool gives it no run path for a folder such as /usr/local/lib,
# where only ldconfig would make a new library visible, so it gets one relative to itself.
bin_PROGRAMS += bin/oshinfo
bin_oshinfo_LDADD = libweft.la src/libcore.la
bin_oshinfo_LDFLAGS = -Wl,--enable-new-dtags \
  -Wl,-rpath,'$$ORIGIN/$(shell realpath -m --relative-to='$(bindir)' '$(libdir)')'
nodist_bin_oshinfo_SOURCES = unity/src/tools.cpp
UNITY_FILES += $(OSHINFO_FILES)
OSHINFO_FILES = \
  src/tools/oshinfo/oshinfo.cpp \
  src/tools/oshinfo/site_check/atomics.cpp \
  src/tools/oshinfo/site_check/buffers.cpp src/tools/oshinfo/site_check/buffers.hpp \
  src/tools/oshinfo/site_check/checklist.cpp src/tools/oshinfo/site_check/checklist.hpp \
  src/tools/oshinfo/site_check/checks.hpp \
  src/tools/oshinfo/site_check/collectives.cpp \
  src/tools/oshinfo/site_check/hosts.cpp src/tools/oshinfo/site_check/hosts.hpp \
  src/tools/oshinfo/site_check/ordering.cpp \
  src/tools/oshinfo/site_check/site_check.cpp src/tools/oshinfo/site_check/site_check.hpp \
  src/tools/oshinfo/site_check/speeds.cpp src/tools/oshinfo/site_check/speeds.hpp \
  src/tools/oshinfo/site_check/strided.cpp \
  src/tools/oshinfo/site_check/transfers.cpp \
  src/tools/oshinfo/site_check/warnings.cpp src/tools/oshinfo/site_check/warnings.hpp \
  src/tools/oshinfo/site_check/world.cpp src/tools/oshinfo/site_check/world.hpp
dist_man_MANS += man/oshinfo.1
