AC_INIT([steadmd], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([common/job.h])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

PKG_CHECK_MODULES([COMMON], [zlib jansson libxxhash])
PKG_CHECK_MODULES([MASTER], [yaml-0.1 libevent ncursesw])
PKG_CHECK_MODULES([CHECK], [check])
AC_SUBST([PVM_LIBS], [-lpvm3])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
