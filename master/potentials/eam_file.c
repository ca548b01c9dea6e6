/* Embedded-atom files in the three layouts that began with DYNAMO, told apart by what they hold:
 *
 *   funcfl   a comment; "number mass ..."; the grid; then F, Z and rho
 *   setfl    three comments; "count names..."; the grid; for each element "number mass ...", F and rho;
 *            then r phi for each pair
 *   Finnis-Sinclair   as setfl, but each element has one rho for each element that it reaches
 *
 * The grid is "Nrho drho Nr dr cutoff". Each table begins on a new line. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/input/elements.h"
#include "master/potentials/reading.h"

/* The last bounds the points of one table times the square of the number of species. */
enum { FEWEST_POINTS = 4, MOST_POINTS = 1 << 22, MOST_PAIR_POINTS = 1 << 24 };

/* What a line begins with. */
struct glance {
    size_t words, numbers; /* the second counts those before the first other word */
    bool whole;            /* the first is an integer */
    double value[2];
};

struct file {
    struct reading *reading;
    struct eam_grid grid;
    double *table; /* the last one read */
    bool line_is_waiting;

    struct names names;
    int element[MAX_SPECIES];
    bool density_by_pair;
    double *embedding, *density, *r_phi;
};

static struct glance glance_at(const struct lines *in)
{
    struct glance glance = {.words = lines_count_words(in)};
    const char *at = in->rest + strspn(in->rest, " \t");
    int64_t integer = 0;
    glance.whole = glance.words > 0 && scan_integer(at, &integer) == strcspn(at, " \t");
    for (double value = 0; *at != '\0' && scan_double(at, &value) == strcspn(at, " \t"); glance.numbers++) {
        if (glance.numbers < COUNT_OF(glance.value))
            glance.value[glance.numbers] = value;
        at += strcspn(at, " \t");
        at += strspn(at, " \t");
    }
    return glance;
}

/* "29 63.55 3.615 fcc". The last two may be missing. */
static bool introduces_element(struct glance line)
{
    bool has_lattice = line.numbers < line.words;
    return line.numbers >= 2 && (has_lattice || (line.numbers <= 3 && line.whole && line.value[1] >= 1));
}

static bool next_line(struct file *file)
{
    bool waiting = file->line_is_waiting;
    file->line_is_waiting = false;
    return waiting || lines_next_content(&file->reading->in);
}

static bool read_positive(struct lines *in, const char *what, double *out)
{
    return lines_double(in, what, out) && (*out > 0 || lines_fail(in, "%s must be positive", what));
}

static bool read_grid(struct file *file)
{
    struct lines *in = &file->reading->in;
    struct job *job = file->reading->job;
    struct eam_grid *grid = &file->grid;
    int64_t densities = 0, distances = 0;
    if (!next_line(file))
        return lines_fail(in, "the file ends before the line `Nrho drho Nr dr cutoff`");
    if (!lines_integer(in, "Nrho", FEWEST_POINTS, MOST_POINTS, &densities) ||
        !read_positive(in, "drho", &grid->density_step) ||
        !lines_integer(in, "Nr", FEWEST_POINTS, MOST_POINTS, &distances) ||
        !read_positive(in, "dr", &grid->distance_step) ||
        !read_positive(in, "the cutoff", &job->potential.cutoff))
        return false;
    if (glance_at(in).numbers > 0)
        return lines_fail(in, "a number follows the cutoff, as in an eam/he file, which is not supported");
    int64_t longest = densities > distances ? densities : distances;
    if (longest * job->species_count * job->species_count > MOST_PAIR_POINTS)
        return lines_fail(in, "with %d species, a table may have at most %d points", job->species_count,
                          MOST_PAIR_POINTS / job->species_count / job->species_count);
    grid->densities = (double)densities;
    grid->distances = (double)distances;
    grid->density_end = (grid->densities - 1) * grid->density_step;
    file->table = allocate((size_t)longest, sizeof *file->table);
    return true;
}

/* As in LAMMPS, spare values on the last line are dropped. */
static bool read_table(struct file *file, double points, const char *function, const char *element)
{
    struct lines *in = &file->reading->in;
    for (size_t n = 0; n < (size_t)points; n++) {
        if ((n == 0 || !lines_has_word(in)) && !next_line(file))
            return lines_fail(in, "the file is cut off after %zu of the %.0f values of %s for %s", n, points,
                              function, element);
        const char *word = lines_word(in);
        if (!parse_double(word, &file->table[n]))
            return lines_fail(in, "'%.40s' is not a number, but stands where %s for %s has value %zu of %.0f",
                              word, function, element, n + 1, points);
    }
    return true;
}

static void keep_table(const struct file *file, double *tables, size_t index, double points)
{
    memcpy(tables + index * (size_t)points, file->table, (size_t)points * sizeof *tables);
}

static void add_columns(struct file *file, size_t density_functions)
{
    const int species = file->reading->job->species_count;
    const size_t by_density = (size_t)file->grid.densities * sizeof(double);
    const size_t by_distance = (size_t)file->grid.distances * sizeof(double);
    *(struct eam_grid *)reading_column(file->reading, EAM_GRID, 1, sizeof file->grid) = file->grid;
    file->embedding = reading_column(file->reading, EAM_EMBEDDING, (size_t)species, by_density);
    file->density = reading_column(file->reading, EAM_DENSITY, density_functions, by_distance);
    file->r_phi = reading_column(file->reading, EAM_R_PHI, pair_index(species, 0), by_distance);
}

/* Numbers beyond the last table belong to a potential with more terms, or the counts are wrong. */
static bool expect_end(struct file *file)
{
    struct lines *in = &file->reading->in;
    if (!next_line(file) || glance_at(in).numbers == 0)
        return !in->failed;
    return lines_fail(
        in, "numbers follow the last table: either Nrho or Nr is wrong, or this is an ADP or eam/cd "
            "file, which is not supported");
}

static void offer_mass(struct job *job, int species, double mass)
{
    if (job->species[species].mass == 0 && mass > 0)
        job->species[species].mass = mass;
}

/* ---- funcfl ---- */

static bool has_mass(int atomic_number, double mass)
{
    const double tolerance = 0.02;
    return fabs(element_mass(atomic_number) - mass) < tolerance * mass;
}

/* The file has no name for its element. Its atomic number is believed if the mass bears it out. */
static bool check_only_element(struct reading *reading, struct glance element, size_t line)
{
    const double mass = element.value[1];
    const int number = fabs(element.value[0]) < ELEMENT_COUNT + 1 ? (int)element.value[0] : 0;
    for (int s = 0; s < reading->job->species_count; s++) {
        const char *name = reading_element(reading, s);
        int ours = element_number(name);
        bool fits = ours > 0 ? ours == number || (has_mass(ours, mass) && !has_mass(number, mass))
                             : reading->job->species_count == 1;
        if (!fits)
            return reading_fail_at(
                reading, line,
                "this funcfl file describes one element, of atomic number %g and mass %g, which "
                "is not '%s'; use a setfl file for an alloy, or say which element the species is "
                "with `elements: {%s: NAME}` under `potential`",
                element.value[0], mass, name, reading->job->species[s].name);
        offer_mass(reading->job, s, mass);
    }
    return true;
}

static bool read_funcfl(struct file *file, struct glance element, size_t line)
{
    /* Hartree times Bohr radius, as roughly as the files were fitted with it. */
    const double coulomb = 27.2 * 0.529;
    const int species = file->reading->job->species_count;
    if (!check_only_element(file->reading, element, line) || !read_grid(file))
        return false;
    /* LAMMPS leaves out each table's last point. */
    const double densities = file->grid.densities--, distances = file->grid.distances--;
    add_columns(file, (size_t)species);

    if (!read_table(file, densities, "F(rho)", "the element"))
        return false;
    for (int s = 0; s < species; s++)
        keep_table(file, file->embedding, (size_t)s, file->grid.densities);
    if (!read_table(file, distances, "Z(r)", "the element"))
        return false;
    for (size_t n = 0; n < (size_t)distances; n++)
        file->table[n] *= coulomb * file->table[n];
    for (size_t pair = 0; pair < pair_index(species, 0); pair++)
        keep_table(file, file->r_phi, pair, file->grid.distances);
    if (!read_table(file, distances, "rho(r)", "the element"))
        return false;
    for (int s = 0; s < species; s++)
        keep_table(file, file->density, (size_t)s, file->grid.distances);
    return expect_end(file);
}

/* ---- setfl and Finnis-Sinclair ---- */

static bool read_names(struct file *file)
{
    struct lines *in = &file->reading->in;
    int64_t count = 0;
    if (!lines_integer(in, "the number of elements", 1, INT32_MAX, &count))
        return false;
    if (lines_count_words(in) != (size_t)count)
        return lines_fail(in, "the line counts %lld elements, but names %zu", (long long)count,
                          lines_count_words(in));
    for (int n = 0, place = 0; n < count; n++) {
        const char *name = lines_word(in);
        if (!names_add(&file->names, in, name, &place))
            return false;
        if (place != n)
            return lines_fail(in, "two elements are named '%s'; rename one, so that a species can choose",
                              name);
    }
    return reading_match(file->reading, &file->names, in->number, file->element);
}

/* Keeps the last table as the density from one element at another or, if `at` is negative, at all. */
static void keep_density(struct file *file, int from, int at)
{
    const int species = file->reading->job->species_count;
    for (int i = 0; i < species; i++)
        for (int j = 0; j < species && file->element[i] == from; j++)
            if (at < 0 || file->element[j] == at)
                keep_table(file, file->density, (size_t)(at < 0 ? i : i * species + j), file->grid.distances);
}

/* After the first density comes either the second element or the second density. */
static void settle_layout(struct file *file)
{
    const size_t species = (size_t)file->reading->job->species_count;
    file->line_is_waiting = next_line(file);
    file->density_by_pair =
        file->names.count > 1 && file->line_is_waiting && !introduces_element(glance_at(&file->reading->in));
    if (!file->density_by_pair)
        return;
    columns_remove(&file->reading->job->potential.parameters, EAM_DENSITY);
    file->density = reading_column(file->reading, EAM_DENSITY, species * species,
                                   (size_t)file->grid.distances * sizeof(double));
}

static bool read_element(struct file *file, int element)
{
    struct lines *in = &file->reading->in;
    struct job *job = file->reading->job;
    const char *name = file->names.name[element];
    if (!next_line(file))
        return lines_fail(in, "the file is cut off before the tables of %s", name);
    struct glance line = glance_at(in);
    if (!introduces_element(line))
        return lines_fail(in,
                          "the tables of %s should begin here, with its atomic number and mass; check Nrho "
                          "and Nr",
                          name);
    if (!read_table(file, file->grid.densities, "F(rho)", name))
        return false;
    for (int s = 0; s < job->species_count; s++)
        if (file->element[s] == element) {
            offer_mass(job, s, line.value[1]);
            keep_table(file, file->embedding, (size_t)s, file->grid.densities);
        }
    for (int at = 0; at == 0 || (file->density_by_pair && (size_t)at < file->names.count); at++) {
        if (!read_table(file, file->grid.distances, "rho(r)", name))
            return false;
        if (element == 0 && at == 0)
            settle_layout(file);
        keep_density(file, element, file->density_by_pair ? at : -1);
    }
    return true;
}

static bool read_pair(struct file *file, int a, int b)
{
    const int species = file->reading->job->species_count;
    struct error pair;
    error_set(&pair, "%s-%s", file->names.name[a], file->names.name[b]);
    if (!read_table(file, file->grid.distances, "r phi(r)", pair.text))
        return false;
    for (int i = 0; i < species; i++)
        for (int j = 0; j < species; j++)
            if (file->element[i] == a && file->element[j] == b)
                keep_table(file, file->r_phi, pair_index(i, j), file->grid.distances);
    return true;
}

static bool read_setfl(struct file *file)
{
    if (!read_names(file) || !read_grid(file))
        return false;
    add_columns(file, (size_t)file->reading->job->species_count);
    const int elements = (int)file->names.count;
    for (int a = 0; a < elements; a++)
        if (!read_element(file, a))
            return false;
    for (int a = 0; a < elements; a++)
        for (int b = 0; b <= a; b++)
            if (!read_pair(file, a, b))
                return false;
    return expect_end(file);
}

/* Comments may hold anything, and so can only be told by what follows them. */
static bool read_either_layout(struct file *file)
{
    enum { SETFL_COMMENTS = 3, GRID_NUMBERS = 5 };
    struct lines *in = &file->reading->in;
    struct glance before = {0};
    size_t line_before = 0;
    while (lines_next_content(in)) {
        struct glance line = glance_at(in);
        file->line_is_waiting = line.numbers >= GRID_NUMBERS && before.numbers >= 2;
        if (file->line_is_waiting && before.numbers < GRID_NUMBERS)
            return read_funcfl(file, before, line_before);
        if (in->number > SETFL_COMMENTS && line.whole && line.numbers == 1 && line.words > 1)
            return read_setfl(file);
        if (in->number > SETFL_COMMENTS && line.numbers >= GRID_NUMBERS)
            break;
        before = line;
        line_before = in->number;
    }
    return lines_fail(
        in, "no heading of an EAM file was found: either line 2 gives the atomic number and mass, and "
            "line 3 `Nrho drho Nr dr cutoff`; or line 4 counts and names the elements");
}

bool eam_file_read(struct reading *reading)
{
    struct file file = {.reading = reading};
    bool ok = read_either_layout(&file);
    free(file.table);
    names_free(&file.names);
    return ok;
}
