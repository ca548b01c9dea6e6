/* The options of `steadmd run` and `steadmd verify`. None of them changes a result. */
#ifndef MASTER_RUN_OPTIONS_H
#define MASTER_RUN_OPTIONS_H

#include <argp.h>

#include "master/cluster/cluster.h"

struct fault {
    enum harm harm;
    int task;
    char host[HOST_TEXT_SIZE];
    double factor;
    int64_t step; /* of --inject */
};

struct run_options {
    const char *argument; /* the run file, or the folder to verify */
    const char *folder;
    struct cluster_options cluster;
    int tasks; /* 0 to choose; likewise the three times */
    double checkpoint_every, max_time, chaos;
    double verify;
    bool balance, quiet;
    struct fault *faults; /* in order of step */
    int fault_count;
};

/* Where to compute, and the one argument; for both commands. Its input is a struct run_options. */
extern const struct argp placement_parser;
/* That, and the rest of `run`. */
extern const struct argp run_parser;

bool fault_parse(const char *text, struct fault *out, struct error *err);
/* Whether the user has named the hosts. */
bool options_name_hosts(const struct run_options *options);

#endif
