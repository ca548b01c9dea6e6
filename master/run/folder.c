/* Decides from the folder whether this is a new run, a resumed one or a finished one. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "master/control/fields.h"
#include "master/output/result_file.h"
#include "master/run/run.h"
#include "master/store/durable.h"

#define REMEDY "; move it away, or give another --out"

static json_t *load_record(const struct run *run, const char *name)
{
    char *path = text_new("%s/%s", run->folder, name);
    json_t *record = json_load_file(path, 0, NULL);
    free(path);
    return record;
}

static bool make_folders(const char *folder, struct error *err)
{
    char *path = text_new("%s/", folder);
    bool ok = true;
    for (char *slash = strchr(path + 1, '/'); ok && slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = durable_make_folder(path, err);
        *slash = '/';
    }
    free(path);
    return ok;
}

/* A run that was ended before its first checkpoint leaves only these. */
static bool is_leftover(const char *name)
{
    static const char *const names[] = {".",         "..",        "lost+found", "checkpoints",    SOCKET_FILE,
                                        STATUS_FILE, EVENTS_FILE, SUMMARY_FILE, UNFINISHED_RECORD};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool holds_nothing(const struct run *run, struct error *err)
{
    DIR *listing = opendir(run->folder);
    if (listing == NULL)
        return error_system(err, "cannot read %s", run->folder);
    struct dirent *entry = NULL;
    while ((entry = readdir(listing)) != NULL && is_leftover(entry->d_name))
        continue;
    if (entry != NULL)
        error_set(err, "%s holds %s, but no checkpoint to resume from" REMEDY, run->folder, entry->d_name);
    closedir(listing);
    return entry == NULL;
}

/* The first checkpoint holds nothing but the input, so losing it loses nothing. */
static bool had_only_begun(const struct run *run)
{
    json_t *status = load_record(run, STATUS_FILE);
    json_t *digest = status_input_digest(run);
    bool begun = json_equal(json_object_get(status, "input_digest"), digest) &&
                 !text_is(status, "state", "finished") &&
                 number_in(status, "checkpoint_step") == (double)run->input.state.step;
    json_decref(digest);
    json_decref(status);
    return begun;
}

static bool is_finished(const struct run *run)
{
    const struct state *state = &run->store.kept[0].state;
    const struct job *job = &run->input.job;
    json_t *summary = load_record(run, SUMMARY_FILE);
    bool finished = text_is(summary, "status", "finished") && state->stage == job->stage_count - 1 &&
                    state_stage_is_over(state, job) && results_have_final(run->results);
    json_decref(summary);
    return finished;
}

static bool choose_checkpoint(struct run *run, struct error *err)
{
    struct store *store = &run->store;
    bool same = false;
    if (!job_continues(&run->input.job, &store->kept[0].job, &store->kept[0].state, &same, err))
        return error_at(err, run->options->argument, 0, "cannot resume %s: %s", run->folder, err->text);
    if (same && is_finished(run)) {
        terminal_say(run, "%s is finished; more steps or stages in the run file would continue it",
                     run->folder);
        run_end(run, STATUS_FINISHED, NULL);
        return true;
    }
    while (!results_reach(run->results, &store->kept[0].ledger, err)) {
        /* Going back rewrites the files, and so would discard what the user did to them. */
        struct error altered;
        if (!result_files_unaltered(run->folder, &store->kept[0].ledger, &altered))
            return error_set(err, "cannot resume %s: %s", run->folder, altered.text);
        store_pass_over(store);
        if (store->kept_count == 0)
            return error_set(err, "cannot resume %s: %s", run->folder, err->text);
        record_event(run, "warning", NULL, "%s; going back to an older checkpoint", err->text);
    }
    columns_free(&run->input.atoms);
    run->resumed = true;
    return true;
}

static bool open_folder(struct run *run, struct error *err)
{
    struct store *store = &run->store;
    run->folder_is_new = access(run->folder, F_OK) != 0;
    if (run->folder_is_new && !make_folders(run->folder, err))
        return false;
    run->lock = control_lock(run->folder, err);
    if (run->lock < 0 || !store_open(store, run->folder, err))
        return false;
    if (access(run->folder, W_OK) != 0 && !(store->kept_count > 0 && is_finished(run)))
        return error_system(err, "cannot write in %s", run->folder);
    if (store->kept_count > 0)
        return choose_checkpoint(run, err);
    if (store->damage != NULL)
        return had_only_begun(run) ||
               error_set(err, "%s\n%s has no other checkpoint" REMEDY, store->damage, run->folder);
    return holds_nothing(run, err);
}

bool folder_prepare(struct run *run)
{
    struct error err;
    run->results = results_new(run->folder, &run->input.job);
    if (!open_folder(run, &err))
        run_end(run, STATUS_BAD_INPUT, err.text);
    return !run->ended;
}

static void warn_by_line(struct run *run, const char *lines)
{
    while (lines != NULL && *lines != '\0') {
        int length = (int)strcspn(lines, "\n");
        record_event(run, "warning", NULL, "%.*s", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void folder_announce(struct run *run)
{
    const struct coordinator *c = run->coordinator;
    record_event(run, run->resumed ? "resumed" : "started", NULL,
                 "%s %" PRId64 " atoms at step %" PRId64 " of %" PRId64, run->resumed ? "resumed" : "started",
                 run->input.job.atom_count, c->step, c->last_step);
    warn_by_line(run, run->store.damage);
    warn_by_line(run, run->input.notes);
    if (run->resumed && run->store.kept[0].numerics_version != NUMERICS_VERSION)
        record_event(run, "warning", NULL,
                     "the checkpoint is of numerics version %d and this program of %d, so from here on the "
                     "bytes may differ from those of one unbroken run",
                     run->store.kept[0].numerics_version, NUMERICS_VERSION);
}

bool folder_settle(struct run *run, struct error *err)
{
    if (!records_open(run, err) || (run->store.kept_count == 0 && !mark_save_start(run, err)))
        return false;
    struct stat about;
    if (stat(run->store.kept[0].path, &about) == 0)
        run->figures.checkpoint_at = (double)about.st_mtime;
    records_write_status(run);
    return true;
}

void folder_release(struct run *run)
{
    if (run->lock < 0)
        return;
    if (!run->settled)
        control_discard_lock(run->folder, run->lock);
    /* NFS keeps a removed file in its folder for as long as it is open. */
    close(run->lock);
    if (run->folder_is_new && !run->settled)
        rmdir(run->folder);
}
