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
    rm -f conftest.f conftest.o
    AC_MSG_RESULT([${FORTRAN_FLAGS:-none}])])
  AM_CONDITIONAL([HAVE_FORTRAN], [test "$FC" != no])
  AC_SUBST([FORTRAN_FLAGS])
])
