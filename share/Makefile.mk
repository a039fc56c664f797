# What other tools read to find an installation: pkg-config, CMake, environment modules and bash.

bashcompletiondir = $(datadir)/bash-completion/completions
pkgconfigdir = $(libdir)/pkgconfig

# Each is TEMPLATE:DESTINATION.
DESCRIPTIONS = \
  'weft.pc.in:$(pkgconfigdir)/weft.pc' \
  'WeftConfig.cmake.in:$(libdir)/cmake/Weft/WeftConfig.cmake' \
  'WeftConfigVersion.cmake.in:$(libdir)/cmake/Weft/WeftConfigVersion.cmake' \
  'modulefile.in:$(datadir)/modulefiles/weft/$(VERSION)'
if HAVE_FORTRAN
DESCRIPTIONS += 'weft-coarrays.pc.in:$(pkgconfigdir)/weft-coarrays.pc'
endif
if HAVE_FORTRAN_MODULE
DESCRIPTIONS += 'weft-fortran.pc.in:$(pkgconfigdir)/weft-fortran.pc'
endif
EXTRA_DIST += share/weft.pc.in share/WeftConfig.cmake.in share/WeftConfigVersion.cmake.in \
  share/modulefile.in share/oshrun.bash share/weft-check.pc.in share/weft-coarrays.pc.in \
  share/weft-fortran.pc.in

install-descriptions:
	umask 022 && for pair in $(DESCRIPTIONS); do \
	  file='$(DESTDIR)'$${pair#*:}; \
	  $(MKDIR_P) "$${file%/*}" && \
	  $(SED) $(FILL_INSTALLED) -e 's|%fortran_flags%|$(FORTRAN_FLAGS)|' \
	    -e 's|%gfortran_major%|$(GFORTRAN_MAJOR)|' "$(srcdir)/share/$${pair%%:*}" >"$$file" || exit; \
	done

uninstall-descriptions:
	for pair in $(DESCRIPTIONS); do rm -f '$(DESTDIR)'"$${pair#*:}"; done

# The flags of -fcheck-shmem for each family of compilers, in a file and a pkg-config module. They
# come from the wrapper, and suit the version of the compiler that built Weft, or else of the one in
# PATH. Where there is neither, echo tells the wrapper the family, and it assumes a recent version.
CHECK_FAMILIES = gcc clang gfortran
CHECK_COMPILER = $(or $(shell for name in $(CC) $(FC) $1; do \
  case $$(basename -- $$name) in (*$1*) command -v -- $$name && break ;; esac; done),echo $1)
CHECK_FLAGS = $(DESTDIR)$(pkgdatadir)/check-$1.txt
CHECK_MODULE = $(DESTDIR)$(pkgconfigdir)/weft-check$(if $(filter-out gcc,$1),-$1).pc

install-check-flags:
	$(MKDIR_P) '$(DESTDIR)$(pkgdatadir)' '$(DESTDIR)$(pkgconfigdir)'
	umask 022 $(foreach family,$(CHECK_FAMILIES), && \
	  $(call WRAPPER,$(if $(filter gfortran,$(family)),oshfort,oshcc),$(FILL_INSTALLED)) | \
	    WEFT_CC='$(call CHECK_COMPILER,$(family))' WEFT_FC='$(call CHECK_COMPILER,$(family))' \
	    sh -s -- -fcheck-shmem --showme:compile >'$(call CHECK_FLAGS,$(family))' && \
	  $(SED) $(FILL_INSTALLED) -e 's|%family%|$(family)|' $(srcdir)/share/weft-check.pc.in \
	    >'$(call CHECK_MODULE,$(family))')

uninstall-check-flags:
	rm -f $(foreach family,$(CHECK_FAMILIES), \
	  '$(call CHECK_FLAGS,$(family))' '$(call CHECK_MODULE,$(family))')

# Only a hint, so another package's is left in place.
install-completion:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)'
	test -n '$(call OWNED_BY,others,$(bashcompletiondir),oshrun)' || \
	  $(INSTALL_DATA) $(srcdir)/share/oshrun.bash '$(DESTDIR)$(bashcompletiondir)/oshrun'

uninstall-completion:
	$(call REMOVE_OWN,$(bashcompletiondir),oshrun)

install-data-local: install-descriptions install-check-flags install-completion
uninstall-local: uninstall-descriptions uninstall-check-flags uninstall-completion
.PHONY: install-descriptions install-check-flags install-completion \
  uninstall-descriptions uninstall-check-flags uninstall-completion

# The guides, laid out as in the source so that their links work, and weft(7), which lists them.

GUIDES = $(sort $(wildcard $(srcdir)/docs/*))
guidesdir = $(docdir)/docs
examplesdir = $(docdir)/examples
doc_DATA = README.md CHANGELOG.md
guides_DATA = $(GUIDES)
examples_DATA = $(filter-out %.mk,$(wildcard $(srcdir)/examples/*.*))
EXTRA_DIST += man/weft.7.in share/list-pages.sh

LIST_PAGES = $(SHELL) $(srcdir)/share/list-pages.sh
install-overview: man/man3/aliases
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man7'
	umask 022 && $(SED) $(FILL_INSTALLED) $(srcdir)/man/weft.7.in | while IFS= read -r line; do \
	  case $$line in \
	    %guides%) $(LIST_PAGES) $(filter %.md,$(GUIDES)) ;; \
	    %commands%) $(LIST_PAGES) $(addprefix $(srcdir)/,$(sort $(filter %.1,$(dist_man_MANS)))) ;; \
	    %routines%) $(LIST_PAGES) $(addprefix $(srcdir)/,$(filter %.3,$(dist_man_MANS))) $(<D)/*.3 ;; \
	    *) printf '%s\n' "$$line" ;; \
	  esac || exit; \
	done >'$(DESTDIR)$(mandir)/man7/weft.7'

uninstall-overview:
	rm -f '$(DESTDIR)$(mandir)/man7/weft.7'

install-data-local: install-overview
uninstall-local: uninstall-overview
.PHONY: install-overview uninstall-overview

# Recipes for package managers.
EXTRA_DIST += debian/changelog debian/control debian/rules debian/source/format \
  share/spack_repo/weft/repo.yaml share/spack_repo/weft/packages/weft/package.py

include share/names.mk
