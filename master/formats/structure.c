/* Tells the format, picks the frame, and finishes what the readers leave: units, the cell, the counts. */
#include "master/formats/structure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "master/formats/readers/readers.h"

/* ASE's unit of time, Å sqrt(amu / eV). */
static const double ASE_FEMTOSECONDS = 10.180505671156725;

/* Skips blank lines and whole lines of comment. */
static bool next_line(struct lines *in)
{
    while (lines_next(in))
        if (lines_has_word(in) && *in->rest != '#')
            return true;
    return false;
}

/* Sets *framed to NULL for a data file. Its title can be anything, and so can an XYZ file's second line. */
static bool tell_format(struct lines *in, const struct framed_format **framed)
{
    *framed = NULL;
    if (!next_line(in))
        return lines_fail(in, "the file is empty");
    size_t first = in->number;
    if (dump_format.starts_frame(in) || xyz_format.starts_frame(in))
        *framed = dump_format.starts_frame(in) ? &dump_format : &xyz_format;
    lines_cut_comment(in);
    int header_lines = first > 1 && is_data_header_line(in);
    for (int i = 0; i < 2 && lines_next_content(in); i++)
        header_lines += is_data_header_line(in);

    if (header_lines >= 2)
        *framed = NULL;
    if (header_lines == 0 && *framed == NULL) {
        in->number = first;
        return lines_fail(
            in, "this is not the start of an XYZ file (the number of atoms, alone), of a LAMMPS dump "
                "(ITEM: TIMESTEP) or of a LAMMPS data file (a title, then 'N atoms')");
    }
    return lines_rewind(in);
}

/* Reads, or without a form skips, the frame that starts on the present line. Says whether another follows. */
static bool pass_frame(struct draft *draft, const struct framed_format *format, struct line_form *form,
                       bool *more)
{
    struct lines *in = &draft->in;
    if (!format->read_header(draft, form) || (form != NULL && !draft_check_count(draft)))
        return false;
    for (int64_t done = 0; done < draft->promised; done++) {
        if (!next_line(in) || format->starts_frame(in))
            return lines_fail(in,
                              "the frame ends after %" PRId64 " of the %" PRId64
                              " atoms that line %zu promises; "
                              "add the rest or correct that line",
                              done, draft->promised, draft->promise_line);
        if (form != NULL && !read_atom_line(draft, form))
            return false;
    }
    *more = next_line(in);
    if (*more && !format->starts_frame(in))
        return lines_fail(in,
                          "the frame goes on past the %" PRId64
                          " atoms that line %zu promises; remove the rest or "
                          "correct that line",
                          draft->promised, draft->promise_line);
    return !in->failed;
}

/* Stops at the first line of frame `wanted`, or else at the end of the file. */
static bool skip_frames(struct draft *draft, const struct framed_format *format, int64_t wanted,
                        int64_t *skipped, bool *more)
{
    *more = next_line(&draft->in);
    for (*skipped = 0; *more && *skipped < wanted; ++*skipped)
        if (!pass_frame(draft, format, NULL, more))
            return false;
    return !draft->in.failed;
}

static bool no_such_frame(struct draft *draft, int64_t frames)
{
    return lines_fail(&draft->in,
                      "the file ends after %" PRId64 " frame%s, before the one that 'frame' asks for", frames,
                      frames == 1 ? "" : "s");
}

static bool read_framed(struct draft *draft, const struct framed_format *format)
{
    int64_t wanted = draft->request->frame > 0 ? draft->request->frame : 0;
    int64_t frames = 0;
    bool more = false;
    if (draft->request->frame == FRAME_LAST) {
        if (!skip_frames(draft, format, INT64_MAX, &frames, &more) || !lines_rewind(&draft->in))
            return false;
        wanted = frames - 1;
    }
    if (!skip_frames(draft, format, wanted, &frames, &more))
        return false;
    if (!more)
        return no_such_frame(draft, frames);

    struct line_form form = {0};
    bool ok = pass_frame(draft, format, &form, &more);
    form_free(&form);
    if (ok && more && draft->request->frame == FRAME_ONLY)
        return lines_fail(&draft->in,
                          "a second frame starts here; choose one in the run file with 'frame: first', "
                          "'frame: last' or its number");
    return ok && draft_index_ids(draft);
}

static void place_fractions(struct draft *draft)
{
    const struct box *box = &draft->out.box;
    for (size_t i = 0; i < draft->count; i++) {
        vector3 f;
        memcpy(f, draft->atoms.position[i], sizeof f);
        for (int k = 0; k < 3; k++)
            draft->atoms.position[i][k] =
                box->origin[k] + (f[0] * box->cell[0][k] + f[1] * box->cell[1][k] + f[2] * box->cell[2][k]);
    }
}

static bool anything_moves(const struct draft *draft)
{
    for (size_t i = 0; i < draft->count; i++)
        for (int k = 0; k < 3; k++)
            if (draft->atoms.velocity[i][k] != 0)
                return true;
    return false;
}

/* The factor from the file's unit of velocity to the run's. */
static bool find_velocity_scale(struct draft *draft, double *scale)
{
    double run = units_of(draft->request->units)->femtoseconds;
    enum velocity_unit stated = draft->request->velocity_unit;
    *scale = 1;
    if (run == 0)
        return true;
    if (draft->velocities == VELOCITIES_AS_ASE_MOMENTA) {
        *scale = run / ASE_FEMTOSECONDS;
    } else if (stated != VELOCITY_UNSTATED) {
        *scale = stated == VELOCITY_A_PER_FS ? run : run / 1000;
        if (*scale != 1 && draft->units_line != 0 && draft->velocities != VELOCITIES_PER_FEMTOSECOND)
            return draft_fail_at(draft, draft->units_line,
                                 "the file names its units, and 'velocity_unit' in the run file contradicts "
                                 "them; remove it");
    } else if (draft->velocities == VELOCITIES_PER_FEMTOSECOND) {
        *scale = run;
    } else if (draft->velocities == VELOCITIES_IN_UNKNOWN_UNITS && draft->units_line == 0 && run != 1) {
        return draft_fail_at(
            draft, draft->columns_line,
            "the velocities could be in A/ps (LAMMPS) or A/fs (GPUMD); add "
            "'velocity_unit: A/ps' or 'velocity_unit: A/fs' to 'atoms' in the run file, or set a "
            "'temperature' to draw new ones");
    }
    return true;
}

static bool convert_velocities(struct draft *draft)
{
    if (draft->request->skip_velocities)
        memset(draft->atoms.velocity, 0, draft->count * sizeof(vector3));
    if (!anything_moves(draft))
        return true;
    double scale = 1;
    if (!find_velocity_scale(draft, &scale))
        return false;
    const struct species *species = draft->out.species;
    bool are_momenta = draft->velocities == VELOCITIES_AS_ASE_MOMENTA;
    draft->out.holds_momenta = are_momenta && species[draft->atoms.species[0]].mass == 0;
    bool divides = are_momenta && !draft->out.holds_momenta;
    for (size_t i = 0; (divides || scale != 1) && i < draft->count; i++)
        for (int k = 0; k < 3; k++)
            draft->atoms.velocity[i][k] *= divides ? scale / species[draft->atoms.species[i]].mass : scale;
    return true;
}

/* Finite numbers can still overflow on the way. */
static bool check_and_count(struct draft *draft)
{
    const struct box *box = &draft->out.box;
    if (!isfinite(box->origin[0] + box->origin[1] + box->origin[2] + box_volume(box) + box->cell[1][0] +
                  box->cell[2][0] + box->cell[2][1]))
        return draft_fail_at(draft, draft->cell_line, "the cell is too large, or too far away");
    for (size_t i = 0; i < draft->count; i++) {
        for (int k = 0; k < 3; k++)
            if (!isfinite(draft->atoms.position[i][k]) || !isfinite(draft->atoms.velocity[i][k]))
                return draft_fail_at(draft, draft->out.line[i],
                                     "the atom's position or velocity is too large");
        draft->out.species[draft->atoms.species[i]].count++;
    }
    return true;
}

static bool finish(struct draft *draft)
{
    draft_settle_numbers(draft);
    if (draft->positions_are_fractions)
        place_fractions(draft);
    if (!convert_velocities(draft) || (draft->out.has_cell && !draft_orient(draft)))
        return false;
    if (draft->masses_conflict) {
        draft->out.note = "its columns 'mass' and 'masses' disagree, so neither sets the species' masses";
        for (int s = 0; s < draft->out.species_count; s++)
            draft->out.species[s].mass = 0;
    }
    return check_and_count(draft);
}

bool structure_read(const struct structure_request *request, struct structure *out, struct error *err)
{
    struct draft draft = {
        .request = request,
        .out.box = {.dimensions = 3, .boundary = {BOUNDARY_OPEN, BOUNDARY_OPEN, BOUNDARY_OPEN}},
    };
    const struct framed_format *framed = NULL;
    bool ok = lines_open(&draft.in, request->path, err) && tell_format(&draft.in, &framed);
    if (ok && framed != NULL)
        ok = read_framed(&draft, framed);
    else if (ok)
        ok = read_data_file(&draft) && (request->frame <= 0 || no_such_frame(&draft, 1));
    ok = ok && finish(&draft);
    if (ok) {
        *out = draft.out;
        draft.out = (struct structure){0};
    }
    draft_free(&draft);
    return ok;
}

void structure_free(struct structure *structure)
{
    columns_free(&structure->atoms);
    free(structure->line);
    *structure = (struct structure){0};
}
