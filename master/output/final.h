/* final.data and final.xyz. Each appears whole or not at all. */
#ifndef MASTER_OUTPUT_FINAL_H
#define MASTER_OUTPUT_FINAL_H

#include "common/job.h"
#include "common/report.h"

bool final_write(const char *folder, const struct job *job, const struct report *report, struct error *err);
bool final_exists(const char *folder);
/* Also what an interrupted final_write left. */
bool final_remove(const char *folder, struct error *err);

#endif
