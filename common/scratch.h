/* A private temporary folder, with a path that is short enough for the sockets that PVM puts there. */
#ifndef COMMON_SCRATCH_H
#define COMMON_SCRATCH_H

#include "common/error.h"

/* Gives its path, or NULL. */
char *scratch_folder_new(struct error *err);
/* With all that it holds. Frees the path, and accepts NULL. */
void scratch_folder_remove(char *folder);

#endif
