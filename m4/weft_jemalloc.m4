# WEFT_JEMALLOC
#
# Finds jemalloc's position-independent archive, of which the build makes a private copy, and the
# prefix that its public symbols were built with. Sets JEMALLOC_ARCHIVE, _PREFIX and _CFLAGS.
AC_DEFUN([WEFT_JEMALLOC], [
  AC_ARG_WITH([jemalloc], [AS_HELP_STRING([--with-jemalloc=DIR], [use the jemalloc installed under DIR])])
  AC_MSG_CHECKING([for jemalloc])
  AS_CASE([$with_jemalloc],
    [''|yes], [JEMALLOC_ARCHIVE=`$CC $LDFLAGS -print-file-name=libjemalloc_pic.a`],
    [
      WEFT_FIND_LIBDIR([weft_jemalloc_libdir], [$with_jemalloc], [libjemalloc_pic.a])
      JEMALLOC_ARCHIVE=$weft_jemalloc_libdir/libjemalloc_pic.a
      AS_IF([test "$with_jemalloc" != /usr], [JEMALLOC_CFLAGS="-isystem $with_jemalloc/include"])])
  AS_IF([test -f "$JEMALLOC_ARCHIVE"], [AC_MSG_RESULT([$JEMALLOC_ARCHIVE])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([libjemalloc_pic.a was not found; install libjemalloc-dev, or name a copy with --with-jemalloc=DIR])])
  JEMALLOC_PREFIX=`$NM "$JEMALLOC_ARCHIVE" 2>/dev/null | $SED -n 's/.* T \(.*\)mallctlnametomib$/\1/p'`
  AC_SUBST([JEMALLOC_ARCHIVE])
  AC_SUBST([JEMALLOC_PREFIX])
  AC_SUBST([JEMALLOC_CFLAGS])
])
