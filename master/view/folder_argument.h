/* The one argument of `status`, `view` and `report`. */
#ifndef MASTER_VIEW_FOLDER_ARGUMENT_H
#define MASTER_VIEW_FOLDER_ARGUMENT_H

#include <argp.h>

#include "master/control/client.h"

static inline error_t parse_folder(int key, const char *argument, struct argp_state *state,
                                   const char **folder)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name the run's folder");
    if (key != ARGP_KEY_ARG || *folder != NULL)
        return ARGP_ERR_UNKNOWN;
    *folder = argument;
    return 0;
}

static inline bool is_run_folder(const char *folder, struct error *err)
{
    json_t *status = control_status(folder, err);
    bool found = status != NULL;
    json_decref(status);
    return found;
}

#endif
