/* The result files of a run's folder, written exactly once whatever is rolled back.
 *
 * A ledger is a one-row set of columns that says how far the files had come at some moment: their lengths,
 * and the running sums behind them. Every checkpoint keeps one. An empty ledger is the start. */
#ifndef MASTER_OUTPUT_RESULTS_H
#define MASTER_OUTPUT_RESULTS_H

#include "common/job.h"
#include "common/report.h"

struct results;

/* Touches no file. Borrows `job`. */
struct results *results_new(const char *folder, const struct job *job);
void results_free(struct results *results); /* accepts NULL */

/* Whether the files still hold all that the ledger counts. Changes nothing. */
bool results_reach(const struct results *results, const struct columns *ledger, struct error *err);
/* Cuts the files back to the ledger, and removes the final ones. Comes before the first results_add. */
bool results_rewind(struct results *results, const struct columns *ledger, struct error *err);
/* Refuses a value that is not finite. After REPORT_FINAL, every file is whole and synced. */
bool results_add(struct results *results, const struct report *report, struct error *err);
/* Replaces `out`. Cheap: it is taken for every replica. */
void results_ledger(const struct results *results, struct columns *out);
/* The first makes what was added visible to readers, the second durable. */
bool results_flush(struct results *results, struct error *err);
bool results_sync(struct results *results, struct error *err);
/* Whether the files that REPORT_FINAL writes are all there. */
bool results_have_final(const struct results *results);

#endif
