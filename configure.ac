AC_PREREQ([2.69])
AC_INIT([Weft], [0.1.0], [], [weft])
AC_CONFIG_AUX_DIR([.build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_SRCDIR([src/base/error.hpp])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_SED
LT_INIT([disable-static])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AS_IF([test -z "$OBJCOPY"], [AC_MSG_ERROR([objcopy was not found; install binutils])])
AC_CHECK_TOOL([PKG_CONFIG], [pkg-config])
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config was not found; install pkg-config])])

dnl A release tarball holds the generated files, so only a checkout needs Python to build.
AM_PATH_PYTHON([3.9], [], [:])
AM_CONDITIONAL([HAVE_PYTHON], [test "$PYTHON" != :])
AS_IF([test "$PYTHON" = : && test ! -f "$srcdir/include/shmem.h"],
      [AC_MSG_ERROR([Python 3.9 or later was not found; install python3])])

AC_LANG([C++])
WEFT_CXX20

WEFT_DEPENDENCY([libfabric], [libfabric-dev], [rdma/fabric.h], [fabric], [fi_getinfo])
dnl Weft loads it by its full path, since mpirun changes LD_LIBRARY_PATH on some hosts and not others.
AS_IF([test -z "$LIBFABRIC_LIBDIR" &&
       weft_file=`realpath -eq "$($PKG_CONFIG --variable=libdir libfabric)/libfabric.so"`],
      [LIBFABRIC_LIBDIR=${weft_file%/*}])
WEFT_DEPENDENCY([pmix], [libpmix-dev], [pmix.h], [pmix], [PMIx_Init])
WEFT_DEPENDENCY([hwloc], [libhwloc-dev], [hwloc.h], [hwloc], [hwloc_topology_init])
WEFT_DEPENDENCY([fmt], [libfmt-dev], [fmt/core.h], [fmt])
WEFT_DEPENDENCY([libdw], [libdw-dev], [elfutils/libdwfl.h], [dw], [dwfl_begin])
WEFT_HEADER_DEPENDENCY([nlohmann_json], [nlohmann-json3-dev], [nlohmann/json.hpp])
WEFT_JEMALLOC
WEFT_GTEST
WEFT_FORTRAN

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings in the source errors])])
WARNINGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
