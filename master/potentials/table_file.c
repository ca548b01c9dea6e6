/* LAMMPS's pair tables. A section is a line with its keyword, a line such as "N 500 R 1.0 10.0", and then N
 * rows of index, r, energy and force. Only the sections that the run names are checked. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/memory.h"
#include "master/potentials/reading.h"

enum { MOST_ROWS = 1 << 22, KEYWORD_SIZE = 256 };

struct heading {
    int64_t rows;
    enum { SPACED_AS_LISTED, SPACED_IN_R, SPACED_IN_R2 } spacing;
    double range[2];
    bool has_force_slopes;
    double force_slope[2];
};

struct sections {
    struct table_knot *knot;
    size_t knots, capacity;
    int count;
    size_t first[MAX_SPECIES * MAX_SPECIES + 1], line[MAX_SPECIES * MAX_SPECIES];
    int of_pair[MAX_SPECIES * MAX_SPECIES]; /* -1 until it is found */
    struct error seen;                      /* the keywords so far, for a message */
};

static bool is_heading_option(const char *word)
{
    static const char *const options[] = {"N", "R", "RSQ", "FPRIME", "BITMAP"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcasecmp(word, options[i]) == 0)
            return true;
    return false;
}

static bool read_heading_option(struct lines *in, const char *word, struct heading *heading)
{
    if (!is_heading_option(word))
        return lines_fail(in, "'%.40s' is none of N, R, RSQ and FPRIME", word);
    if (strcasecmp(word, "N") == 0)
        return lines_integer(in, "N, the number of rows", 2, MOST_ROWS, &heading->rows);
    if (strcasecmp(word, "FPRIME") == 0) {
        heading->has_force_slopes = true;
        return lines_doubles(in, "a slope after FPRIME", heading->force_slope, 2);
    }
    if (strcasecmp(word, "BITMAP") == 0)
        return lines_fail(in, "BITMAP tables are not supported; write the table with R or RSQ");
    heading->spacing = word[1] == '\0' ? SPACED_IN_R : SPACED_IN_R2;
    return lines_doubles(in, "an end of the range of r", heading->range, 2) &&
           ((heading->range[0] >= 0 && heading->range[0] < heading->range[1]) ||
            lines_fail(in, "the range of r must begin at 0 or above, and rise"));
}

/* `word` is the line's first. */
static bool read_heading(struct lines *in, const char *word, struct heading *heading)
{
    for (; word != NULL; word = lines_word(in))
        if (!read_heading_option(in, word, heading))
            return false;
    if (heading->rows == 0)
        lines_fail(in, "the line lacks N; add the number of rows, as in `N 500`");
    return heading->rows > 0;
}

/* With R or RSQ, the heading's range counts and the listed r does not. */
static double distance_of_row(const struct heading *heading, int64_t row, double listed)
{
    double low = heading->range[0], high = heading->range[1],
           along = (double)row / (double)(heading->rows - 1);
    if (heading->spacing == SPACED_AS_LISTED)
        return listed;
    if (row == heading->rows - 1)
        return high;
    return heading->spacing == SPACED_IN_R ? low + (high - low) * along
                                           : sqrt(low * low + (high * high - low * low) * along);
}

static bool read_row(struct reading *reading, const struct heading *heading, int64_t row,
                     struct table_knot *knot)
{
    const double rounding = 1e-4;
    struct lines *in = &reading->in;
    double index = 0, listed = 0;
    *knot = (struct table_knot){0};
    if (!lines_next_content(in))
        return lines_fail(in, "the file ends after %lld of the table's %lld rows; add the rest or correct N",
                          (long long)row, (long long)heading->rows);
    if (!lines_double(in, "the index of a row", &index) || !lines_double(in, "r", &listed) ||
        !lines_double(in, "the energy", &knot->energy) || !lines_double(in, "the force", &knot->force))
        return false;
    knot->r = distance_of_row(heading, row, listed);
    if (row == 0 ? !(knot->r >= 0) : !(knot->r > knot[-1].r))
        return lines_fail(in, "r is %g, but must begin at 0 or above, and rise from row to row", knot->r);
    if (fabs(listed - knot->r) > rounding * heading->range[1] && heading->spacing != SPACED_AS_LISTED)
        reading_note(reading, in->number,
                     "r is listed as %g, but the table's range makes it %g, which is used", listed, knot->r);
    return true;
}

/* The second derivatives of the cubic spline that has the given slopes at its ends. Values and curvatures
 * are fields of the knots. */
#define FIELD(knot, offset) (*(double *)((char *)&(knot) + (offset)))
static void fit_spline(struct table_knot *knot, size_t count, size_t value, size_t curvature,
                       const double end_slope[2])
{
    double *coupling = allocate(count, sizeof *coupling), before = 0, slope_before = end_slope[0];
    for (size_t k = 0; k < count; k++) {
        bool last = k == count - 1;
        double after = last ? 0 : knot[k + 1].r - knot[k].r;
        double slope = last ? end_slope[1] : (FIELD(knot[k + 1], value) - FIELD(knot[k], value)) / after;
        double pivot = 2 * (before + after) - (k > 0 ? before * coupling[k - 1] : 0);
        double carried = k > 0 ? before * FIELD(knot[k - 1], curvature) : 0;
        coupling[k] = after / pivot;
        FIELD(knot[k], curvature) = (6 * (slope - slope_before) - carried) / pivot;
        before = after;
        slope_before = slope;
    }
    for (size_t k = count - 1; k-- > 0;)
        FIELD(knot[k], curvature) -= coupling[k] * FIELD(knot[k + 1], curvature);
    free(coupling);
}

static double force_secant(const struct table_knot *knot)
{
    return (knot[1].force - knot[0].force) / (knot[1].r - knot[0].r);
}

/* False if the numbers are so wild that the splines overflow. */
static bool fit_splines(struct table_knot *knot, const struct heading *heading)
{
    const size_t count = (size_t)heading->rows;
    const double secants[] = {force_secant(knot), force_secant(knot + count - 2)};
    fit_spline(knot, count, offsetof(struct table_knot, energy),
               offsetof(struct table_knot, energy_curvature),
               (double[]){-knot[0].force, -knot[count - 1].force});
    fit_spline(knot, count, offsetof(struct table_knot, force), offsetof(struct table_knot, force_curvature),
               heading->has_force_slopes ? heading->force_slope : secants);
    for (size_t k = 0; k < count; k++)
        if (!isfinite(knot[k].energy_curvature) || !isfinite(knot[k].force_curvature))
            return false;
    return true;
}

static bool read_section(struct reading *reading, const char *first_word, struct sections *sections)
{
    struct heading heading = {0};
    const size_t line = reading->in.number;
    if (!read_heading(&reading->in, first_word, &heading))
        return false;
    for (int64_t row = 0; row < heading.rows; row++) {
        GROW(sections->knot, sections->capacity, sections->knots + 1);
        if (!read_row(reading, &heading, row, &sections->knot[sections->knots++]))
            return false;
    }
    if (!fit_splines(sections->knot + sections->first[sections->count], &heading))
        return reading_fail_at(reading, line, "this table's values change too steeply to be interpolated");
    sections->line[sections->count++] = line;
    sections->first[sections->count] = sections->knots;
    return true;
}

/* Gives the next section to the pairs that wait for this keyword, and says whether there are any. */
static bool claim(const struct reading *reading, struct sections *sections, const char *keyword)
{
    const int n = reading->job->species_count;
    bool wanted = false;
    for (int pair = 0; pair < n * n; pair++)
        if (sections->of_pair[pair] < 0 && strcmp(reading->request->keywords[pair], keyword) == 0) {
            sections->of_pair[pair] = sections->count;
            wanted = true;
        }
    error_set(&sections->seen, "%s%s%s", sections->seen.text, sections->seen.text[0] ? ", " : "", keyword);
    return wanted;
}

static bool read_sections(struct reading *reading, struct sections *sections)
{
    struct lines *in = &reading->in;
    char keyword[KEYWORD_SIZE] = "";
    bool after_section = false;
    lines_cut_comment(in);
    for (bool more = lines_has_word(in) || lines_next_content(in); more; more = lines_next_content(in)) {
        const char *word = lines_word(in);
        int64_t index = 0;
        if (after_section && parse_integer(word, &index) && lines_count_words(in) == 3)
            reading_note(reading, in->number,
                         "the table has more rows than its N says; the rest are not used");
        after_section = is_heading_option(word) && lines_has_word(in) && claim(reading, sections, keyword);
        snprintf(keyword, sizeof keyword, "%s", word);
        if (after_section && !read_section(reading, word, sections))
            return false;
    }
    return !in->failed;
}

static bool set_cutoffs(struct reading *reading, const struct sections *sections)
{
    const int n = reading->job->species_count;
    const double given = reading->job->potential.cutoff;
    double *cutoff = reading_column(reading, TABLE_CUTOFF, (size_t)n * n, sizeof *cutoff), longest = 0;
    for (int pair = 0; pair < n * n; pair++) {
        const int s = sections->of_pair[pair];
        if (s < 0)
            return lines_fail(&reading->in, "the file ends without a table '%s'; it has %.600s",
                              reading->request->keywords[pair],
                              sections->seen.text[0] ? sections->seen.text : "none");
        double inner = sections->knot[sections->first[s]].r,
               outer = sections->knot[sections->first[s + 1] - 1].r;
        if (given > 0 && given <= inner)
            return reading_fail_at(reading, sections->line[s],
                                   "this table begins at %g, beyond the cutoff of %g", inner, given);
        cutoff[pair] = given > 0 ? fmin(given, outer) : outer;
        longest = fmax(longest, cutoff[pair]);
    }
    if (given > longest)
        return reading_fail_at(reading, sections->line[0],
                               "the tables end at %.15g, short of the cutoff of %.15g", longest, given);
    reading->job->potential.cutoff = longest;
    return true;
}

static void store(struct reading *reading, const struct sections *sections)
{
    const size_t pairs = (size_t)reading->job->species_count * reading->job->species_count;
    double *section = reading_column(reading, TABLE_SECTION, pairs, sizeof *section);
    for (size_t pair = 0; pair < pairs; pair++)
        section[pair] = sections->of_pair[pair];
    double *first = reading_column(reading, TABLE_FIRST, (size_t)sections->count + 1, sizeof *first);
    for (int s = 0; s <= sections->count; s++)
        first[s] = (double)sections->first[s];
    memcpy(reading_column(reading, TABLE_KNOTS, sections->knots, sizeof *sections->knot), sections->knot,
           sections->knots * sizeof *sections->knot);
}

bool table_file_read(struct reading *reading)
{
    struct sections sections = {0};
    for (size_t pair = 0; pair < COUNT_OF(sections.of_pair); pair++)
        sections.of_pair[pair] = -1;
    bool ok = read_sections(reading, &sections) && set_cutoffs(reading, &sections);
    if (ok)
        store(reading, &sections);
    free(sections.knot);
    return ok;
}
