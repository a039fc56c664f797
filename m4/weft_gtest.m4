# WEFT_GTEST
#
# Finds GoogleTest. Only `make check` needs it, and says so if it is missing.
# GTEST_SKIP and INSTANTIATE_TEST_SUITE_P came in 1.10.
AC_DEFUN([WEFT_GTEST], [
  AC_MSG_CHECKING([for GoogleTest 1.10 or later])
  AS_IF([$PKG_CONFIG --exists 'gtest >= 1.10'],
    [GTEST_CFLAGS=`$PKG_CONFIG --cflags gtest`
     GTEST_LIBS=`$PKG_CONFIG --libs gtest`
     AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_WARN([GoogleTest 1.10 or later was not found; install libgtest-dev to run `make check'])])
  AM_CONDITIONAL([HAVE_GTEST], [test -n "$GTEST_LIBS"])
  AC_SUBST([GTEST_CFLAGS])
  AC_SUBST([GTEST_LIBS])
])
