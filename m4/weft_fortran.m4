# WEFT_FORTRAN
#
# Finds the compiler for oshfort, and the flags that OpenSHMEM's Fortran needs of it. The library's
# Fortran routines are written in C++, so nothing else depends on this.
AC_DEFUN([WEFT_FORTRAN], [
  AC_ARG_VAR([FC], [the compiler that oshfort runs, or "no" to leave Fortran out])
  AC_CHECK_PROGS([FC], [gfortran], [no])
  AS_IF([test "$FC" != no], [
    AC_MSG_CHECKING([for the Fortran flags])
    echo '      end' >conftest.f
    AS_IF([$FC -c conftest.f >&AS_MESSAGE_LOG_FD 2>&1], [],
          [AC_MSG_ERROR([$FC cannot compile Fortran; set FC to another compiler, or to "no"])])
    dnl shpalloc takes a Cray pointer, and one routine is called on arrays of many types.
    for weft_flag in -fcray-pointer -fallow-argument-mismatch; do
      AS_IF([$FC $weft_flag -c conftest.f >&AS_MESSAGE_LOG_FD 2>&1],
            [FORTRAN_FLAGS="${FORTRAN_FLAGS:+$FORTRAN_FLAGS }$weft_flag"])
    done
    AC_MSG_RESULT([${FORTRAN_FLAGS:-none}])
    dnl The library reads gfortran's array descriptors. oshfort and CMake make the same test.
    AC_MSG_CHECKING([for gfortran 11 or later, which the shmem module needs])
    AS_CASE([`$FC --version 2>&1`], [*"GNU Fortran"*],
            [GFORTRAN_MAJOR=`$FC -dumpversion | $SED 's/[[^0-9]].*//'`])
    AS_IF([test "${GFORTRAN_MAJOR:-0}" -lt 11], [GFORTRAN_MAJOR=])
    AC_MSG_RESULT([${GFORTRAN_MAJOR:-no}])
    rm -f conftest.f conftest.o])
  AM_CONDITIONAL([HAVE_FORTRAN_MODULE], [test -n "$GFORTRAN_MAJOR"])
  AC_SUBST([GFORTRAN_MAJOR])
  AM_CONDITIONAL([HAVE_FORTRAN], [test "$FC" != no])
  AC_SUBST([FORTRAN_FLAGS])
])
