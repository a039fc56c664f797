# WEFT_GTEST
#
# Finds GoogleTest. Only `make check` needs it, and says so if it is missing.
AC_DEFUN([WEFT_GTEST], [
  AC_MSG_CHECKING([for GoogleTest])
  AS_IF([$PKG_CONFIG --exists gtest],
    [GTEST_CFLAGS=`$PKG_CONFIG --cflags gtest`
     GTEST_LIBS=`$PKG_CONFIG --libs gtest`
     AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_WARN([GoogleTest was not found; install libgtest-dev to run `make check'])])
  AM_CONDITIONAL([HAVE_GTEST], [test -n "$GTEST_LIBS"])
  AC_SUBST([GTEST_CFLAGS])
  AC_SUBST([GTEST_LIBS])
])
