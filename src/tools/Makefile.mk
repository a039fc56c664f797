# The compiler wrappers. One template gives those in bin/, which use the build tree, and the
# installed ones, which are written at install time because only then are the folders final.

WRAPPER_TEMPLATE = $(srcdir)/src/tools/wrapper.sh.in
WRAPPER_FOR_C = -e 's|%compiler%|$(CC)|' -e 's|WEFT_LANGUAGE|WEFT_CC|'
WRAPPER_FOR_CXX = -e 's|%compiler%|$(CXX)|' -e 's|WEFT_LANGUAGE|WEFT_CXX|'
WRAPPER_IN_BUILD = \
  -e 's|%bindir%|$(abs_builddir)/bin|' -e 's|%libdir%|$(abs_builddir)/.libs|' \
  -e 's|%includedir%|$(abs_builddir)/include|' -e 's|%source_includedir%|$(abs_srcdir)/include|'
WRAPPER_INSTALLED = \
  -e 's|%bindir%|$(bindir)|' -e 's|%libdir%|$(libdir)|' \
  -e 's|%includedir%|$(includedir)|' -e 's|%source_includedir%||'

WRAPPERS = bin/oshcc bin/oshc++ bin/oshCC bin/oshcxx
noinst_SCRIPTS += $(WRAPPERS)
CLEANFILES += $(WRAPPERS)
EXTRA_DIST += src/tools/wrapper.sh.in
dist_man_MANS += man/oshcc.1 man/oshc++.1 man/oshCC.1 man/oshcxx.1

bin/oshcc: $(WRAPPER_TEMPLATE) Makefile
	$(AM_V_GEN)$(MKDIR_P) bin && \
	  $(SED) $(WRAPPER_FOR_C) $(WRAPPER_IN_BUILD) $(WRAPPER_TEMPLATE) >$@ && chmod +x $@

bin/oshc++ bin/oshCC bin/oshcxx: $(WRAPPER_TEMPLATE) Makefile
	$(AM_V_GEN)$(MKDIR_P) bin && \
	  $(SED) $(WRAPPER_FOR_CXX) $(WRAPPER_IN_BUILD) $(WRAPPER_TEMPLATE) >$@ && chmod +x $@

# Old files go first: one may be a link to another implementation's wrapper.
install-wrappers: uninstall-wrappers
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	$(SED) $(WRAPPER_FOR_C) $(WRAPPER_INSTALLED) $(WRAPPER_TEMPLATE) >'$(DESTDIR)$(bindir)/oshcc'
	$(SED) $(WRAPPER_FOR_CXX) $(WRAPPER_INSTALLED) $(WRAPPER_TEMPLATE) >'$(DESTDIR)$(bindir)/oshc++'
	cd '$(DESTDIR)$(bindir)' && chmod 755 oshcc oshc++ && \
	  $(LN_S) oshc++ oshCC && $(LN_S) oshc++ oshcxx

uninstall-wrappers:
	for name in $(WRAPPERS:bin/%=%); do rm -f '$(DESTDIR)$(bindir)'/$$name; done

install-exec-local: install-wrappers
uninstall-local: uninstall-wrappers
.PHONY: install-wrappers uninstall-wrappers

bin_PROGRAMS += bin/oshinfo
bin_oshinfo_SOURCES = src/tools/oshinfo.cpp
bin_oshinfo_LDADD = src/libcore.la
dist_man_MANS += man/oshinfo.1
