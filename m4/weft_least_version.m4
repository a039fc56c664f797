# WEFT_LEAST_VERSION(NAME, LEAST, HEADER, MAJOR, MINOR, PATCH)
#
# Stops unless NAME, as found with NAME_CFLAGS, is version LEAST or later. The last three arguments
# are expressions over HEADER's macros. Only the preprocessor runs, so this sees the very copy that
# the build will use, needs no pkg-config file, and works when cross-compiling.
AC_DEFUN([WEFT_LEAST_VERSION], [
  AC_REQUIRE([AC_PROG_CXXCPP])
  AC_MSG_CHECKING([for $1 $2 or later])
  AC_LANG_CONFTEST([AC_LANG_SOURCE([[#include <$3>
weft_version_is \$(($4)).\$(($5)).\$(($6))]])])
  dnl The shell does the sums, but does not know C's suffix for a long.
  weft_version=`$CXXCPP -P -std=c++20 $m4_toupper([$1])_CFLAGS $CPPFLAGS conftest.$ac_ext \
    2>&AS_MESSAGE_LOG_FD | $SED -n 's/\([[0-9]]\)L/\1/g; s/^weft_version_is //p'`
  rm -f conftest.$ac_ext
  eval "weft_version=\"$weft_version\""
  AS_CASE([$weft_version], [''|0.0.0], [weft_version=0 weft_found="one that states no version"],
          [weft_found=$weft_version])
  AC_MSG_RESULT([$weft_found])
  AS_VERSION_COMPARE([$weft_version], [$2],
    [AC_MSG_ERROR([Weft needs $1 $2 or later, but found $weft_found; name a newer copy with --with-$1=DIR])])
])
