AC_INIT([steadmd], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([common/job.h])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST
AC_PROG_CC
: ${ARFLAGS=cr}
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing (Debian: pkgconf)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing (Debian: pkgconf)])])

AC_MSG_CHECKING([whether $CC is GCC 16, Clang 22 or later])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#if __GNUC__ < 16 && __clang_major__ < 22
#error too old
#endif]])], [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([steadmd is C23, and needs GCC 16 or Clang 22; name one with CC= (Debian 12: clang-22)])])

dnl The machine

AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([steadmd runs on Linux only])])
AC_C_BIGENDIAN([AC_MSG_ERROR([steadmd needs a little-endian processor])], [:])
AC_CHECK_TYPE([__int128], [], [AC_MSG_ERROR([steadmd needs a 64-bit processor])])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

dnl Libraries. All that are missing are named at once.

missing= packages=
dnl STEADMD_MISSING(WHAT, DEBIAN-PACKAGE)
AC_DEFUN([STEADMD_MISSING], [missing="$missing
  $1 (Debian: $2)" packages="$packages $2"])
dnl STEADMD_MODULE(PKG-CONFIG-NAME, WHAT, DEBIAN-PACKAGE)
AC_DEFUN([STEADMD_MODULE], [PKG_CHECK_EXISTS([$1], [], [STEADMD_MISSING([$2], [$3])])])

STEADMD_MODULE([zlib], [zlib], [zlib1g-dev])
STEADMD_MODULE([jansson], [Jansson], [libjansson-dev])
STEADMD_MODULE([libxxhash >= 0.8], [xxHash 0.8 or later], [libxxhash-dev])
STEADMD_MODULE([yaml-0.1], [LibYAML], [libyaml-dev])
STEADMD_MODULE([libevent >= 2.1], [libevent 2.1 or later], [libevent-dev])
STEADMD_MODULE([ncursesw], [ncurses], [libncurses-dev])
AC_CHECK_HEADER([Random123/philox.h], [], [STEADMD_MISSING([Random123], [librandom123-dev])], [/**/])

AC_ARG_WITH([chart-js], [AS_HELP_STRING([--with-chart-js=FILE], [the chart.min.js of Chart.js 3, to build into the dashboard])],
  [], [with_chart_js=/usr/share/javascript/chart.js/chart.min.js])
AS_IF([test -f "$with_chart_js"], [AC_SUBST([CHART_JS], [`realpath "$with_chart_js"`])],
  [STEADMD_MISSING([Chart.js 3, at $with_chart_js or where --with-chart-js says], [libjs-chart.js])])

dnl PVM

AC_ARG_WITH([pvm], [AS_HELP_STRING([--with-pvm=DIR], [use the PVM 3.4 that was built from source in DIR])])
AS_CASE([$with_pvm],
  [no], [AC_MSG_ERROR([steadmd cannot be built without PVM])],
  [""|yes], [pvmd=pvmd PVM_CFLAGS= PVM_LIBS=-lpvm3],
  [pvm_root=`cd "$with_pvm" && pwd` || AC_MSG_ERROR([--with-pvm: $with_pvm is not a folder])
   pvm_library=
   for file in "$pvm_root"/lib/*/libpvm3.a; do
     test -f "$file" && pvm_library=$file
   done
   test -n "$pvm_library" || AC_MSG_ERROR([--with-pvm: $pvm_root/lib/ARCH/libpvm3.a is not built; see docs/install.md])
   STEADMD_MODULE([libtirpc], [libtirpc], [libtirpc-dev])
   # The script sets up the environment that pvmd3 needs, and replaces itself with it.
   pvmd=$pvm_root/lib/pvmd PVM_CFLAGS="-isystem $pvm_root/include" PVM_LIBS="$pvm_library -ltirpc"])
AC_SUBST([PVM_CFLAGS])
AC_SUBST([PVM_LIBS])
AC_DEFINE_UNQUOTED([PVMD_PATH], ["$pvmd"], [The PVM daemon to run; without a slash, it is sought in PATH.])

AC_MSG_CHECKING([for PVM])
saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $PVM_CFLAGS" LIBS="$PVM_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <stdio.h>
#include <pvm3.h>]], [[return pvm_mytid();]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   STEADMD_MISSING([PVM 3.4; where it has no package, docs/install.md shows how to use --with-pvm], [pvm-dev])])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are missing:$missing
On Debian and Ubuntu: sudo apt-get install$packages])])
AS_IF([command -v "$pvmd" >/dev/null], [], [AC_MSG_WARN([$pvmd is missing, and every run needs it (Debian: pvm)])])

PKG_CHECK_MODULES([COMMON], [zlib jansson libxxhash])
PKG_CHECK_MODULES([MASTER], [yaml-0.1 libevent ncursesw])
dnl libresolv has glibc's base64.
MASTER_LIBS="$MASTER_LIBS -lresolv -pthread"

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make a warning in the programs' code an error])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

dnl Only the tests and the benchmarks need these.

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test $have_check = yes])
AC_ARG_VAR([PYTHON], [the Python 3 that runs the system tests and the benchmarks])
dnl The system's comes first, since it is the one that sees the system's packages.
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
