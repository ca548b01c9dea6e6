/* Rows and frames are timed by the run's steps, and samples by the stage's. */
#include <malloc.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "worker/analysis/analysis.h"
#include "worker/task/worker.h"

typedef bool sampler(const struct engine_setup *setup, const struct columns *atoms, struct bytes *payload,
                     struct error *err);

static const struct {
    enum report_kind kind;
    sampler *sample;
} samplers[] = {{REPORT_RDF, analysis_rdf}, {REPORT_MSD, analysis_msd}, {REPORT_PROFILE, analysis_profile}};

static bool is_due(int64_t step, int64_t every)
{
    return every > 0 && step % every == 0;
}

static unsigned bit(enum report_kind kind)
{
    return 1U << kind;
}

static unsigned reports_due(const struct worker *worker, int64_t step)
{
    const struct output *output = &present_stage(worker)->output;
    int64_t done = step - worker->state->stage_start;
    return is_due(step, output->thermo.every) * bit(REPORT_THERMO) |
           is_due(step, output->trajectory.every) * bit(REPORT_FRAME) |
           is_due(done, output->rdf.every) * bit(REPORT_RDF) |
           is_due(done, output->msd.every) * bit(REPORT_MSD) |
           is_due(done, output->profile.every) * bit(REPORT_PROFILE);
}

static unsigned views_for(const struct worker *worker, unsigned reports)
{
    unsigned content = reports & bit(REPORT_FRAME) ? present_stage(worker)->output.trajectory.content : 0;
    return (reports & bit(REPORT_THERMO) ? VIEW_THERMO : 0) |
           (reports & ~bit(REPORT_THERMO) ? VIEW_ATOMS : 0) | (content & FRAME_FORCES ? VIEW_FORCES : 0) |
           (content & FRAME_ENERGY ? VIEW_ENERGY : 0) | (content & FRAME_STRESS ? VIEW_STRESS : 0);
}

unsigned output_views(const struct worker *worker, int64_t step)
{
    bool last = step - worker->state->stage_start == present_stage(worker)->steps;
    return views_for(worker, reports_due(worker, step)) | (last ? VIEW_THERMO : 0);
}

bool output_has_frame(const struct worker *worker, int64_t step)
{
    return is_due(step, present_stage(worker)->output.trajectory.every);
}

static void report(struct worker *worker, enum report_kind kind, const void *payload, size_t size)
{
    const struct state *state = worker->state;
    struct bytes entry = {0};
    report_encode(&(struct report){kind, state->step, state->stage, state_time(state, &worker->job),
                                   state->box, payload, size, NULL},
                  &entry);
    journal_add(worker, ENTRY_REPORT, &entry);
    bytes_free(&entry);
}

static void report_frame(struct worker *worker, enum report_kind kind, const struct columns *atoms)
{
    report(worker, kind, NULL, 0);
    frame_send(worker, kind, atoms);
}

static bool report_thermo(struct worker *worker)
{
    struct thermo thermo = {0};
    if (!worker->kind->measure(worker->engine, &thermo, &worker->err))
        return false;
    report(worker, REPORT_THERMO, &thermo, sizeof thermo);
    worker->state->thermo_fresh = true;
    return true;
}

/* NULL on failure. */
static const struct columns *atoms_for(struct worker *worker, unsigned reports)
{
    unsigned view = views_for(worker, reports);
    if (view != VIEW_ATOMS || worker->kind->lend == NULL)
        return export_view(worker, view, &worker->view) ? &worker->view : NULL;
    bool with_velocities =
        reports != bit(REPORT_FRAME) || present_stage(worker)->output.trajectory.content & FRAME_VELOCITIES;
    return borrow_view(worker, with_velocities);
}

static bool report_atoms(struct worker *worker, unsigned reports)
{
    struct bytes payload = {0};
    const struct columns *atoms = atoms_for(worker, reports);
    bool ok = atoms != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(samplers); i++) {
        if (!(reports & bit(samplers[i].kind)))
            continue;
        payload.size = 0;
        ok = samplers[i].sample(&worker->setup, atoms, &payload, &worker->err);
        if (ok)
            report(worker, samplers[i].kind, payload.data, payload.size);
    }
    if (ok && reports & bit(REPORT_FRAME))
        report_frame(worker, REPORT_FRAME, atoms);
    bytes_free(&payload);
    return ok;
}

static double seconds_at_work(const struct worker *worker)
{
    return clock_now() - mail_waits(worker->mail).seconds;
}

static bool make_reports(struct worker *worker, unsigned reports)
{
    if (reports == 0)
        return true;
    double start = seconds_at_work(worker);
    unsigned of_atoms = reports & ~bit(REPORT_THERMO);
    bool ok =
        (of_atoms == reports || report_thermo(worker)) && (of_atoms == 0 || report_atoms(worker, of_atoms));
    worker->meter.load.output_seconds += seconds_at_work(worker) - start;
    return ok;
}

bool output_first(struct worker *worker)
{
    bool frames = present_stage(worker)->output.trajectory.every > 0;
    return make_reports(worker, bit(REPORT_THERMO) | frames * bit(REPORT_FRAME)) &&
           output_stage_begin(worker);
}

bool output_stage_begin(struct worker *worker)
{
    return make_reports(worker, reports_due(worker, worker->state->step) & bit(REPORT_MSD));
}

bool output_step(struct worker *worker)
{
    return make_reports(worker, reports_due(worker, worker->state->step));
}

/* A stage too short for a sample of its averages takes one at its end. */
bool output_stage_end(struct worker *worker)
{
    const struct output *output = &present_stage(worker)->output;
    int64_t done = worker->state->step - worker->state->stage_start;
    if (!make_reports(worker, !worker->state->thermo_fresh * bit(REPORT_THERMO) |
                                  (done < output->rdf.every) * bit(REPORT_RDF) |
                                  (done < output->profile.every) * bit(REPORT_PROFILE)))
        return false;
    report(worker, REPORT_STAGE_END, NULL, 0);
    return true;
}

/* The master is about to hold every atom, so first the worker gives back what memory it can. */
bool output_final(struct worker *worker)
{
    shelf_keep_only(&worker->shelf, 0, 0);
    if (!export_view(worker, VIEW_ATOMS | VIEW_FORCES, &worker->view))
        return false;
    close_engine(worker);
    malloc_trim(0);
    report_frame(worker, REPORT_FINAL, &worker->view);
    journal_send(worker);
    return true;
}

bool output_peek(struct worker *worker, uint64_t gate)
{
    if (!export_view(worker, VIEW_ATOMS | (gate & GATE_PEEK_ENERGY ? VIEW_ENERGY : 0), &worker->view))
        return false;
    struct atom_view view = atoms_view(&worker->view);
    uint32_t *rows = reallocate(NULL, view.count, sizeof *rows);
    size_t count = 0;
    for (size_t row = 0; row < view.count; row++)
        if (atom_is_sampled(view.id[row], (int64_t)(gate >> PEEK_SHIFT & MOST_THINNING)))
            rows[count++] = (uint32_t)row;
    struct columns shown = {0};
    columns_append(&shown, &worker->view, rows, count);
    columns_remove(&shown, COLUMN_IMAGE);
    int32_t *task = columns_ensure(&shown, "task", TYPE_I32, 1);
    for (size_t row = 0; row < count; row++)
        task[row] = worker->assignment.self;

    struct bytes *letter = link_letter(worker);
    put_i64(letter, worker->state->step);
    put_f64(letter, state_time(worker->state, &worker->job));
    box_encode(&worker->state->box, letter);
    columns_encode(&shown, 0, count, letter);
    link_send(worker, TAG_PEEK_PART);
    columns_free(&shown);
    free(rows);
    return true;
}
