# The library that gfortran calls for -fcoarray=lib. It needs no Fortran compiler to build.

lib_LTLIBRARIES += libweft-caf.la
libweft_caf_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
libweft_caf_la_LIBADD = $(FMT_LIBS) -ldl -lpthread
# libweft is hidden from libtool, as it is for the hooks.
libweft_caf_la_LDFLAGS = $(LIBRARY_LDFLAGS) \
  -version-info 0:0:0 -Wl,-z,nodelete -Wl,.libs/libweft.so \
  -Wl,--version-script=$(srcdir)/src/coarrays/exports.map
EXTRA_libweft_caf_la_DEPENDENCIES = libweft.la src/coarrays/exports.map
libweft_caf_la_SOURCES = src/node/copy.cpp
nodist_libweft_caf_la_SOURCES = unity/src/coarrays.cpp
EXTRA_DIST += src/coarrays/exports.map
UNITY_FILES += $(COARRAY_FILES)
COARRAY_FILES = \
  src/coarrays/accessor.cpp src/coarrays/accessor.hpp \
  src/coarrays/by_accessor.cpp \
  src/coarrays/by_offset.cpp \
  src/coarrays/by_path.cpp \
  src/coarrays/coarray.cpp src/coarrays/coarray.hpp \
  src/coarrays/collectives.cpp \
  src/coarrays/compiler.cpp src/coarrays/compiler.hpp \
  src/coarrays/components.cpp src/coarrays/components.hpp \
  src/coarrays/element.cpp src/coarrays/element.hpp \
  src/coarrays/endings.cpp \
  src/coarrays/errands.cpp src/coarrays/errands.hpp \
  src/coarrays/footprint.cpp src/coarrays/footprint.hpp \
  src/coarrays/image.cpp src/coarrays/image.hpp \
  src/coarrays/locks.cpp \
  src/coarrays/mpi.cpp src/coarrays/mpi.hpp \
  src/coarrays/operators.cpp src/coarrays/operators.hpp \
  src/coarrays/parcel.cpp src/coarrays/parcel.hpp \
  src/coarrays/path.cpp src/coarrays/path.hpp \
  src/coarrays/random.cpp \
  src/coarrays/section.cpp src/coarrays/section.hpp \
  src/coarrays/subscripts.hpp \
  src/coarrays/synchronisation.cpp \
  src/coarrays/teams.cpp src/coarrays/teams.hpp \
  src/coarrays/transfers.cpp src/coarrays/transfers.hpp \
  src/coarrays/words.hpp
