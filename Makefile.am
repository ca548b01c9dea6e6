# Each folder lists its own files in a build.am.

# The same bytes need every operation rounded as written. Vectorisers have dropped (double)(float)x.
exact_arithmetic = -ffp-contract=off -fno-tree-vectorize -fno-math-errno
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(COMMON_CFLAGS) $(MASTER_CFLAGS) $(PVM_CFLAGS)
AM_CFLAGS = -std=c23 -Wall -Wextra $(WERROR) $(exact_arithmetic)

# The user's flags come later on the command line, so those that would undo this are taken out of them.
inexact_flags = -ffast-math -funsafe-math-optimizations -fassociative-math -freciprocal-math -ffinite-math-only \
    -fno-signed-zeros -fno-honor-% -fapprox-func -fsingle-precision-constant -ffp-contract=% -ffp-model=% \
    -fdenormal-fp-math=% -mdaz-ftz -mfpmath=% -mrecip% -ftree-%vectorize
exact = $(filter-out $(inexact_flags),$(patsubst -Ofast,-O3,$1))
override CFLAGS := $(call exact,$(CFLAGS))
override CPPFLAGS := $(call exact,$(CPPFLAGS))
override LDFLAGS := $(call exact,$(LDFLAGS))

noinst_LIBRARIES = libcommon.a libmaster.a libworker.a
libcommon_a_SOURCES =
libmaster_a_SOURCES =
libworker_a_SOURCES =
# Compiled once for each SIMD level, and the second list also for each precision.
simd_sources =
kernel_sources =
unit_sources =
system_tests =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =

# $(call embed,NAME,FILE) prints the initialiser of a name and that file's text.
embed = printf '{"%s", (const char *)(const unsigned char[]){\n\#embed "%s" suffix(,)\n0}},\n' $1 "$2"

include common/build.am
include master/build.am
include master/balance/build.am
include master/cluster/build.am
include master/coordinator/build.am
include master/run/build.am
include master/input/build.am
include master/formats/build.am
include master/potentials/build.am
include master/output/build.am
include master/view/build.am
include master/doctor/build.am
include worker/build.am
include worker/sentinel/build.am
include worker/task/build.am
include worker/forces/build.am
include worker/potentials/build.am
include worker/ensembles/build.am
include worker/analysis/build.am
include worker/spheres/build.am
include worker/simd/build.am
include tests/build.am
include bench/build.am
include packaging/build.am

common_libraries = libcommon.a $(COMMON_LIBS) $(PVM_LIBS) -lm
master_libraries = libmaster.a $(MASTER_LIBS)
# The engines call the kernels, which call back.
worker_libraries = libworker.a $(simd_libraries) libworker.a

# `make lint` checks everything; `make lint FILES="common/box.c ..."` names files from the top of the source tree.
.PHONY: lint
lint: $(BUILT_SOURCES)
	cd $(srcdir) && TIDY_FLAGS='$(DEFS) -I$(abs_builddir) $(AM_CPPFLAGS:-I$(top_srcdir)=-I.) $(CHECK_CFLAGS)' .ci/lint $(FILES)
