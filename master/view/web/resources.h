/* All that the page can ask about a run. The server answers from these, and a report holds their answers.
 * No request names a file: each resource knows its own. */
#ifndef MASTER_VIEW_WEB_RESOURCES_H
#define MASTER_VIEW_WEB_RESOURCES_H

#include <jansson.h>

#include "common/bytes.h"
#include "common/error.h"

struct question {
    const char *folder;
    int64_t from, to; /* a table's range in its first column */
    int64_t at;       /* a frame's offset */
    bool energy;      /* of live atoms */
};

struct resource;

/* The whole of everything. */
struct question question_about(const char *folder);
/* NULL if there is none of that name. */
const struct resource *resource_named(const char *name);
/* Blocks. Callers of one resource take turns, which bounds the memory. */
bool resource_get(const struct resource *resource, const struct question *question, struct bytes *out,
                  struct error *err);

/* Passes on what a button asks for, and gives the master's message or, as a failure, its refusal. */
bool command_pass_on(const char *folder, const json_t *asked, struct bytes *out, struct error *err);

#endif
