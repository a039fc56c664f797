# What other tools read to find an installation: pkg-config, CMake, environment modules and bash.

bashcompletiondir = $(datadir)/bash-completion/completions

# Each is TEMPLATE:DESTINATION.
DESCRIPTIONS = \
  'weft.pc.in:$(libdir)/pkgconfig/weft.pc' \
  'WeftConfig.cmake.in:$(libdir)/cmake/Weft/WeftConfig.cmake' \
  'WeftConfigVersion.cmake.in:$(libdir)/cmake/Weft/WeftConfigVersion.cmake' \
  'modulefile.in:$(datadir)/modulefiles/weft/$(VERSION)' \
  'oshrun.bash:$(bashcompletiondir)/oshrun'
EXTRA_DIST += share/weft.pc.in share/WeftConfig.cmake.in share/WeftConfigVersion.cmake.in \
  share/modulefile.in share/oshrun.bash

install-descriptions:
	umask 022 && for pair in $(DESCRIPTIONS); do \
	  file='$(DESTDIR)'$${pair#*:}; \
	  $(MKDIR_P) "$${file%/*}" && \
	  $(SED) $(FILL_INSTALLED) -e 's|%fortran_flags%|$(FORTRAN_FLAGS)|' \
	    "$(srcdir)/share/$${pair%%:*}" >"$$file" || exit; \
	done

uninstall-descriptions:
	for pair in $(DESCRIPTIONS); do rm -f '$(DESTDIR)'"$${pair#*:}"; done

install-data-local: install-descriptions
uninstall-local: uninstall-descriptions
.PHONY: install-descriptions uninstall-descriptions
