#include "master/potentials/potential_file.h"

#include <string.h>
#include <strings.h>

#include "common/memory.h"
#include "master/potentials/reading.h"

/* Far outside these, a cutoff is a misread number in any system of units. */
static const double SHORTEST_CUTOFF = 1e-3, LONGEST_CUTOFF = 1e4;

static const struct {
    const char *type;
    bool (*read)(struct reading *reading);
} readers[] = {
    {"tersoff", tersoff_file_read},
    {"sw", sw_file_read},
    {"eam", eam_file_read},
    {"table", table_file_read},
};

static bool check_tag(struct reading *reading)
{
    static const char tag[] = "UNITS:";
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *word = strstr(reading->in.rest, tag), *ours = units_of(reading->job->units)->name;
    if (word == NULL)
        return true;
    word += strlen(tag);
    word += strcspn(word, letters);
    size_t length = strspn(word, letters);
    if (length == 0 || (length == strlen(ours) && strncasecmp(word, ours, length) == 0))
        return true;
    int shown = length < NAME_SIZE ? (int)length : NAME_SIZE;
    return lines_fail(
        &reading->in,
        "the file's tag says `UNITS: %.*s`, but the run has `units: %s`; use the same units in both", shown,
        word, ours);
}

/* LAMMPS's files name their units on the first line that is not blank, as in "UNITS: metal". */
static bool check_units(struct reading *reading)
{
    struct lines *in = &reading->in;
    while (!lines_has_word(in) && lines_next(in))
        continue;
    /* An EAM file's blank lines count as its comments. */
    return check_tag(reading) && (in->number == 1 || (lines_rewind(in) && lines_next(in)));
}

static bool read_by_type(struct reading *reading)
{
    const char *type = reading->job->potential.type;
    if (!lines_next(&reading->in))
        return lines_fail(&reading->in, "the file is empty");
    for (size_t r = 0; r < COUNT_OF(readers); r++)
        if (strcmp(readers[r].type, type) == 0)
            return check_units(reading) && readers[r].read(reading);
    return reading_fail_at(reading, 0, "a potential of type `%s` takes no file", type);
}

static bool check_cutoff(struct reading *reading)
{
    double cutoff = reading->job->potential.cutoff;
    return (cutoff >= SHORTEST_CUTOFF && cutoff <= LONGEST_CUTOFF) ||
           reading_fail_at(reading, 0,
                           "the longest cutoff of these species is %g, which is not between %g and %g",
                           cutoff, SHORTEST_CUTOFF, LONGEST_CUTOFF);
}

bool potential_file_read(const struct potential_request *request, struct job *job, struct error *note,
                         struct error *err)
{
    struct reading reading = {.request = request, .job = job, .note = note};
    note->text[0] = '\0';
    bool ok = lines_open(&reading.in, request->path, err) && read_by_type(&reading) && !reading.in.failed &&
              check_cutoff(&reading);
    lines_close(&reading.in);
    return ok;
}
