#include "master/output/results.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/output/final.h"
#include "master/output/writer.h"
#include "master/store/durable.h"

static const struct writer_type *const types[] = {
    &thermo_writer,   &xyz_writer, &dump_writer, &dcd_writer,
    &averages_writer, &rdf_writer, &msd_writer,  &profile_writer,
};

enum { WRITER_COUNT = COUNT_OF(types) };

struct results {
    char *folder;
    const struct job *job;
    struct writer writers[WRITER_COUNT];
};

struct results *results_new(const char *folder, const struct job *job)
{
    struct results *results = allocate(1, sizeof *results);
    results->folder = text_new("%s", folder);
    results->job = job;
    for (int i = 0; i < WRITER_COUNT; i++) {
        results->writers[i].job = job;
        result_file_init(&results->writers[i].file, folder, types[i]->file_name);
    }
    return results;
}

void results_free(struct results *results)
{
    if (results == NULL)
        return;
    for (int i = 0; i < WRITER_COUNT; i++) {
        result_file_free(&results->writers[i].file);
        columns_free(&results->writers[i].values);
    }
    free(results->folder);
    free(results);
}

/* A writer's values are one entry of the ledger, so that writers need not share out names. */
static void name_values(const struct writer *writer, char name[COLUMN_NAME_SIZE])
{
    (void)snprintf(name, COLUMN_NAME_SIZE, "%s:values", writer->file.name);
}

static void save_values(const struct writer *writer, struct columns *ledger)
{
    if (writer->values.count == 0)
        return;
    char name[COLUMN_NAME_SIZE];
    name_values(writer, name);
    struct bytes block = {0};
    columns_encode(&writer->values, 0, writer->values.rows, &block);
    memcpy(columns_values(ledger, name, TYPE_U8, block.size), block.data, block.size);
    bytes_free(&block);
}

static bool load_values(struct writer *writer, const struct columns *ledger, struct error *err)
{
    char name[COLUMN_NAME_SIZE];
    name_values(writer, name);
    columns_free(&writer->values);
    const struct column *entry = columns_find(ledger, name);
    if (entry == NULL)
        return true;
    struct reader in = reader_of(entry->data, column_row_size(entry));
    return columns_decode(&writer->values, &in) ||
           error_set(err, "the checkpoint's running sums for %s are malformed", writer->file.name);
}

void results_ledger(const struct results *results, struct columns *out)
{
    columns_free(out);
    for (int i = 0; i < WRITER_COUNT; i++) {
        result_file_save(&results->writers[i].file, out);
        save_values(&results->writers[i], out);
    }
}

bool results_reach(const struct results *results, const struct columns *ledger, struct error *err)
{
    for (int i = 0; i < WRITER_COUNT; i++)
        if (!result_file_reaches(&results->writers[i].file, ledger, err))
            return false;
    return true;
}

bool results_rewind(struct results *results, const struct columns *ledger, struct error *err)
{
    if (!results_reach(results, ledger, err) || !final_remove(results->folder, err))
        return false;
    for (int i = 0; i < WRITER_COUNT; i++) {
        struct writer *writer = &results->writers[i];
        if (!result_file_rewind(&writer->file, ledger, err) || !load_values(writer, ledger, err) ||
            (types[i]->rewound != NULL && !types[i]->rewound(writer, err)))
            return false;
    }
    return true;
}

bool results_flush(struct results *results, struct error *err)
{
    for (int i = 0; i < WRITER_COUNT; i++)
        if (!result_file_flush(&results->writers[i].file, err))
            return false;
    return true;
}

bool results_sync(struct results *results, struct error *err)
{
    for (int i = 0; i < WRITER_COUNT; i++)
        if (!result_file_sync(&results->writers[i].file, err))
            return false;
    return durable_sync_folder(results->folder, err);
}

bool results_add(struct results *results, const struct report *report, struct error *err)
{
    for (int i = 0; i < WRITER_COUNT; i++)
        if (!types[i]->add(&results->writers[i], report, err))
            return error_set(err, "at step %" PRId64 ", %s", report->step, err->text);
    /* The final files come last, so a run that has them has everything. */
    return report->kind != REPORT_FINAL ||
           (results_sync(results, err) && final_write(results->folder, results->job, report, err) &&
            durable_sync_folder(results->folder, err));
}

bool results_have_final(const struct results *results)
{
    return final_exists(results->folder);
}
