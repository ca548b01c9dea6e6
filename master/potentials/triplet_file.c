/* Tersoff and Stillinger-Weber files: entries of three element names and a fixed count of numbers. An entry
 * may run over several lines, and ends at the end of one. Only those of the run's species are checked. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/potentials/reading.h"

union numbers {
    struct tersoff_entry tersoff;
    struct sw_entry sw;
    double value[sizeof(struct tersoff_entry) / sizeof(double)];
};

struct entry {
    int element[3];
    size_t line;
    union numbers numbers;
};

struct field {
    const char *name;
    bool any_sign;
};

struct format {
    const char *name;
    const struct field *field;
    size_t fields;
    /* What is wrong with an entry, or NULL. */
    const char *(*fault)(const union numbers *numbers, bool is_bond);
    double (*cutoff)(const union numbers *numbers, bool is_bond);
    /* LAMMPS takes some numbers from either of two entries, by the order of the atoms. These make the two
     * agree, and return how far apart they were: entries i j j and j i i, and entries i j k and i k j. */
    double (*even_bonds)(union numbers *a, union numbers *b);
    double (*even_angles)(union numbers *a, union numbers *b);
};

struct file {
    const struct format *format;
    struct names names;
    struct entry *entry;
    size_t count, capacity;
};

static double disagreement(double a, double b)
{
    return a == b ? 0 : fabs(a - b) / fmax(fabs(a), fabs(b));
}

static double average(double *a, double *b)
{
    double apart = disagreement(*a, *b);
    *a = *b = *a / 2 + *b / 2;
    return apart;
}

static const char *tersoff_fault(const union numbers *numbers, bool is_bond)
{
    const struct tersoff_entry *e = &numbers->tersoff;
    if (e->m != 1 && e->m != 3)
        return "m must be 1 or 3";
    if (e->D > e->R)
        return "D must not be larger than R";
    if (e->d == 0 && e->c != 0)
        return "d must be positive";
    if (is_bond && e->n == 0 && e->B != 0)
        return "n must be positive where the last two elements are the same";
    return NULL;
}

static double tersoff_cutoff(const union numbers *numbers, bool is_bond)
{
    (void)is_bond;
    return numbers->tersoff.R + numbers->tersoff.D;
}

static double tersoff_even_bonds(union numbers *a, union numbers *b)
{
    struct tersoff_entry *x = &a->tersoff, *y = &b->tersoff;
    return fmax(fmax(average(&x->A, &y->A), average(&x->lambda1, &y->lambda1)),
                fmax(average(&x->R, &y->R), average(&x->D, &y->D)));
}

static double sw_entry_cutoff(const union numbers *numbers, bool is_bond)
{
    return is_bond ? sw_cutoff(&numbers->sw) : 0;
}

/* Nothing changes here: each end of a bond counts half of its own pair term, which is their mean. */
static double sw_even_bonds(union numbers *a, union numbers *b)
{
    const struct sw_entry *x = &a->sw, *y = &b->sw;
    double apart = disagreement(x->A * x->epsilon, y->A * y->epsilon);
    if (x->A * x->epsilon == 0)
        return apart;
    const double shape[][2] = {{x->sigma, y->sigma}, {x->a, y->a}, {x->B, y->B},
                               {x->p, y->p},         {x->q, y->q}, {sw_cutoff(x), sw_cutoff(y)}};
    for (size_t n = 0; n < COUNT_OF(shape); n++)
        apart = fmax(apart, disagreement(shape[n][0], shape[n][1]));
    return apart;
}

/* These entries give only the product of lambda and epsilon, and the angle. */
static double sw_even_angles(union numbers *a, union numbers *b)
{
    struct sw_entry *x = &a->sw, *y = &b->sw;
    x->lambda *= x->epsilon;
    y->lambda *= y->epsilon;
    x->epsilon = y->epsilon = 1;
    return fmax(average(&x->lambda, &y->lambda), average(&x->cos_theta0, &y->cos_theta0));
}

static const struct field tersoff_fields[] = {
    {"m", false},        {"gamma", false}, {"lambda3", true},  {"c", false},       {"d", false},
    {"costheta0", true}, {"n", false},     {"beta", false},    {"lambda2", false}, {"B", false},
    {"R", false},        {"D", false},     {"lambda1", false}, {"A", false},
};

static const struct field sw_fields[] = {
    {"epsilon", false}, {"sigma", false},    {"a", false},   {"lambda", false},
    {"gamma", false},   {"costheta0", true}, {"A", false},   {"B", false},
    {"p", false},       {"q", false},        {"tol", false},
};

static bool next_word_is_there(struct lines *in, const struct format *format, const struct entry *entry)
{
    return lines_has_word(in) || lines_next_content(in) ||
           lines_fail(in,
                      "the file ends inside the entry of line %zu, which needs 3 elements and %zu numbers",
                      entry->line, format->fields);
}

static bool read_entry(struct lines *in, struct file *file, struct entry *entry)
{
    const struct format *format = file->format;
    *entry = (struct entry){.line = in->number};
    for (int n = 0; n < 3; n++)
        if (!next_word_is_there(in, format, entry) ||
            !names_add(&file->names, in, lines_word(in), &entry->element[n]))
            return false;
    for (size_t n = 0; n < format->fields; n++) {
        if (!next_word_is_there(in, format, entry))
            return false;
        const char *word = lines_word(in);
        if (!parse_double(word, &entry->numbers.value[n]))
            return lines_fail(in, "'%.40s' is not a number, but stands where the %s entry of line %zu has %s",
                              word, format->name, entry->line, format->field[n].name);
    }
    return !lines_has_word(in) ||
           lines_fail(in,
                      "the entry of line %zu has more than the 3 elements and %zu numbers of a plain %s file",
                      entry->line, format->fields, format->name);
}

static bool read_entries(struct lines *in, struct file *file)
{
    lines_cut_comment(in);
    while (lines_has_word(in) || lines_next_content(in)) {
        GROW(file->entry, file->capacity, file->count + 1);
        if (!read_entry(in, file, &file->entry[file->count++]))
            return false;
    }
    return !in->failed && (file->count > 0 || lines_fail(in, "the file has no entries"));
}

static bool check_entry(struct reading *reading, const struct format *format, const struct entry *entry)
{
    for (size_t n = 0; n < format->fields; n++)
        if (entry->numbers.value[n] < 0 && !format->field[n].any_sign)
            return reading_fail_at(reading, entry->line, "%s is %g, but must not be negative",
                                   format->field[n].name, entry->numbers.value[n]);
    bool is_bond = entry->element[1] == entry->element[2];
    const char *fault = format->fault != NULL ? format->fault(&entry->numbers, is_bond) : NULL;
    return fault == NULL || reading_fail_at(reading, entry->line, "%s", fault);
}

/* The entries in use. Species that are one element share the place of the first of them. */
struct chosen {
    int species_count;
    int first[MAX_SPECIES];
    struct entry **entry;
};

static struct entry **chosen_at(const struct chosen *chosen, int i, int j, int k)
{
    const int *first = chosen->first, n = chosen->species_count;
    return &chosen->entry[(first[i] * n + first[j]) * n + first[k]];
}

static int species_of_element(const int place[], int species_count, int element)
{
    for (int s = 0; s < species_count; s++)
        if (place[s] == element)
            return s;
    return -1;
}

static bool choose_entries(struct reading *reading, const struct file *file, struct chosen *chosen)
{
    const int count = chosen->species_count;
    int place[MAX_SPECIES];
    if (!reading_match(reading, &file->names, file->entry[0].line, place))
        return false;
    for (int s = 0; s < count; s++)
        chosen->first[s] = species_of_element(place, count, place[s]);
    for (struct entry *entry = file->entry; entry < file->entry + file->count; entry++) {
        int s[3];
        for (int n = 0; n < 3; n++)
            s[n] = species_of_element(place, count, entry->element[n]);
        if (s[0] < 0 || s[1] < 0 || s[2] < 0)
            continue;
        struct entry **slot = chosen_at(chosen, s[0], s[1], s[2]);
        if (*slot != NULL)
            return reading_fail_at(reading, entry->line,
                                   "line %zu has an entry for the same elements; remove one", (*slot)->line);
        if (!check_entry(reading, file->format, entry))
            return false;
        *slot = entry;
    }
    for (int t = 0; t < count * count * count; t++) {
        int i = t / count / count, j = t / count % count, k = t % count;
        if (*chosen_at(chosen, i, j, k) == NULL)
            return lines_fail(
                &reading->in, "the file ends without the entry `%s %s %s`, which these species need",
                reading_element(reading, i), reading_element(reading, j), reading_element(reading, k));
    }
    return true;
}

struct lopsided {
    int count;
    double apart;
    size_t line[2]; /* of the two that are furthest apart */
};

static void even_out(struct lopsided *found, double even(union numbers *, union numbers *), struct entry *a,
                     struct entry *b)
{
    const double rounding = 1e-14;
    if (a == b || even == NULL)
        return;
    double apart = even(&a->numbers, &b->numbers);
    found->count += apart > rounding;
    if (apart > found->apart)
        *found = (struct lopsided){found->count, apart, {a->line, b->line}};
}

static void even_out_all(struct reading *reading, const struct format *format, const struct chosen *chosen)
{
    struct lopsided found = {0};
    for (int j = 0; j < chosen->species_count; j++)
        for (int k = 0; k < j; k++) {
            even_out(&found, format->even_bonds, *chosen_at(chosen, j, k, k), *chosen_at(chosen, k, j, j));
            for (int i = 0; i < chosen->species_count; i++)
                even_out(&found, format->even_angles, *chosen_at(chosen, i, j, k),
                         *chosen_at(chosen, i, k, j));
        }
    if (found.count > 0)
        reading_note(
            reading, found.line[0],
            "this entry and that of line %zu describe one term, but differ by a fraction of %.1e. They "
            "were averaged%s; LAMMPS takes one or the other, by the order of the atoms",
            found.line[1], found.apart, found.count > 1 ? ", as were others that differ less" : "");
}

static void store(struct reading *reading, const struct format *format, const struct chosen *chosen)
{
    const int n = chosen->species_count;
    const size_t size = format->fields * sizeof(double);
    double *out = reading_column(reading, TRIPLET_ENTRIES, (size_t)n * n * n, size), cutoff = 0;
    for (int t = 0; t < n * n * n; t++, out += format->fields) {
        const struct entry *entry = *chosen_at(chosen, t / n / n, t / n % n, t % n);
        memcpy(out, &entry->numbers, size);
        cutoff = fmax(cutoff, format->cutoff(&entry->numbers, entry->element[1] == entry->element[2]));
    }
    reading->job->potential.cutoff = cutoff;
}

static bool triplet_file_read(struct reading *reading, const struct format *format)
{
    const int n = reading->job->species_count;
    struct file file = {.format = format};
    struct chosen chosen = {.species_count = n, .entry = allocate((size_t)n * n * n, sizeof(struct entry *))};
    bool ok = read_entries(&reading->in, &file) && choose_entries(reading, &file, &chosen);
    if (ok) {
        even_out_all(reading, format, &chosen);
        store(reading, format, &chosen);
    }
    free(chosen.entry);
    free(file.entry);
    names_free(&file.names);
    return ok;
}

bool tersoff_file_read(struct reading *reading)
{
    static const struct format format = {.name = "Tersoff",
                                         .field = tersoff_fields,
                                         .fields = COUNT_OF(tersoff_fields),
                                         .fault = tersoff_fault,
                                         .cutoff = tersoff_cutoff,
                                         .even_bonds = tersoff_even_bonds};
    return triplet_file_read(reading, &format);
}

bool sw_file_read(struct reading *reading)
{
    static const struct format format = {.name = "Stillinger-Weber",
                                         .field = sw_fields,
                                         .fields = COUNT_OF(sw_fields),
                                         .cutoff = sw_entry_cutoff,
                                         .even_bonds = sw_even_bonds,
                                         .even_angles = sw_even_angles};
    return triplet_file_read(reading, &format);
}
