/* PVM's hostfile format, as in pvmd(1). */
#ifndef MASTER_CLUSTER_HOSTFILE_H
#define MASTER_CLUSTER_HOSTFILE_H

#include "common/error.h"

enum { MAX_HOSTS = 256, HOST_TEXT_SIZE = 256, DEFAULT_SPEED = 1000 };

/* A text is "" when it is not given. */
struct host_entry {
    char name[HOST_TEXT_SIZE];
    char address[HOST_TEXT_SIZE];      /* ip= */
    char login[HOST_TEXT_SIZE];        /* lo= */
    char daemon[HOST_TEXT_SIZE];       /* dx= */
    char program_path[HOST_TEXT_SIZE]; /* ep=, folders that may hold steadmd-worker, joined by ':' */
    int speed;                         /* sp=; 1000 if not given */
    bool deferred;                     /* &: known, but not started until it is added */
    size_t line;
};

struct hostfile {
    struct host_entry *hosts;
    int count;
};

bool hostfile_read(const char *path, struct hostfile *out, struct error *err);
void hostfile_free(struct hostfile *file);
/* One line that names a host, as `steadmd add-host` takes it. */
bool hostfile_parse_line(const char *text, struct host_entry *out, struct error *err);

#endif
