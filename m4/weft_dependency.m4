# WEFT_DEPENDENCY(NAME, DEBIAN-PACKAGE, HEADER, LIBRARY, [FUNCTION])
#
# Finds NAME under --with-NAME=DIR, or else through pkg-config, and sets NAME_CFLAGS and NAME_LIBS.
# NAME_LIBDIR is set here only for a site's own copy, which is the only one to get a run path:
# the one in Debian's pmix.pc would force that PMIx on an MPI library in the same program.
AC_DEFUN([WEFT_DEPENDENCY], [
  m4_pushdef([VAR], m4_toupper([$1]))
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [use the $1 installed under DIR])])
  AC_MSG_CHECKING([for $1])
  AS_CASE([$with_$1],
    [no], [AC_MSG_ERROR([Weft cannot be built without $1; install $2])],
    [''|yes], [
      VAR[]_CFLAGS=`$PKG_CONFIG --cflags $1 2>/dev/null | $SED 's/^-I/-isystem /; s/ -I/ -isystem /g'`
      VAR[]_LIBS="`$PKG_CONFIG --libs-only-L $1 2>/dev/null` -l$4"],
    [
      WEFT_FIND_LIBDIR([VAR[]_LIBDIR], [$with_$1], [lib$4.so])
      AS_IF([test -z "$VAR[]_LIBDIR"],
            [AC_MSG_ERROR([$with_$1 holds no lib$4.so; correct --with-$1, or drop it and install $2])])
      AS_IF([test "$with_$1" != /usr], [VAR[]_CFLAGS="-isystem $with_$1/include"])
      VAR[]_LIBS="-L$VAR[]_LIBDIR -Wl,-rpath,$VAR[]_LIBDIR -l$4"])

  weft_saved_CPPFLAGS=$CPPFLAGS weft_saved_LIBS=$LIBS
  CPPFLAGS="$VAR[]_CFLAGS $CPPFLAGS" LIBS="$VAR[]_LIBS $LIBS"
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <$3>]], [m4_ifval([$5], [auto *volatile used = &$5; return !used;])])],
    [AC_MSG_RESULT([${VAR[]_LIBDIR:-yes}])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([$1 was not found; install $2, or name a copy with --with-$1=DIR])])
  CPPFLAGS=$weft_saved_CPPFLAGS LIBS=$weft_saved_LIBS

  AC_SUBST(VAR[_CFLAGS])
  AC_SUBST(VAR[_LIBS])
  AC_SUBST(VAR[_LIBDIR])
  m4_popdef([VAR])
])

# WEFT_HEADER_DEPENDENCY(NAME, DEBIAN-PACKAGE, HEADER)
#
# The same for a library that is only headers.
AC_DEFUN([WEFT_HEADER_DEPENDENCY], [
  m4_pushdef([VAR], m4_toupper([$1]))
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [use the $1 installed under DIR])])
  AS_CASE([$with_$1],
    [''|yes|no|/usr], [VAR[]_CFLAGS=`$PKG_CONFIG --cflags $1 2>/dev/null | $SED 's/^-I/-isystem /'`],
    [VAR[]_CFLAGS="-isystem $with_$1/include"])
  weft_saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$VAR[]_CFLAGS $CPPFLAGS"
  AC_CHECK_HEADER([$3], [],
    [AC_MSG_ERROR([$1 was not found; install $2, or name a copy with --with-$1=DIR])], [ ])
  CPPFLAGS=$weft_saved_CPPFLAGS
  AC_SUBST(VAR[_CFLAGS])
  m4_popdef([VAR])
])

# WEFT_FIND_LIBDIR(VARIABLE, PREFIX, FILE)
#
# Sets VARIABLE to the library folder under PREFIX that holds FILE, or to nothing.
AC_DEFUN([WEFT_FIND_LIBDIR], [
  $1=
  for weft_dir in "$2/lib" "$2/lib64" "$2/lib/`$CC -print-multiarch 2>/dev/null`"; do
    AS_IF([test -f "$weft_dir/$3"], [$1=`cd "$weft_dir" && pwd`; break])
  done
])
