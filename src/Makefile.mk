# The layers of the library, lowest first. The tools and unit tests link them directly.

LIBRARY_CXXFLAGS = $(AM_CXXFLAGS) -fvisibility=hidden -fvisibility-inlines-hidden

noinst_LTLIBRARIES += src/libbase.la
src_libbase_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libbase_la_LIBADD = $(FMT_LIBS)
src_libbase_la_SOURCES = \
  src/base/descriptor.hpp \
  src/base/error.cpp src/base/error.hpp \
  src/base/launcher_notice.hpp \
  src/base/text.cpp src/base/text.hpp
