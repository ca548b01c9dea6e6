/* The atoms of one moment, thinned to what a page can draw. */
#ifndef MASTER_VIEW_DATA_PICTURE_H
#define MASTER_VIEW_DATA_PICTURE_H

#include <jansson.h>

#include "common/box.h"
#include "common/columns.h"
#include "common/error.h"

enum { PICTURE_ATOMS = 100000 };

/* What is not known is NaN. page/picture.js reads these as they lie. */
struct dot {
    float position[3]; /* from the box's origin */
    float diameter, species, speed, energy, task;
};

struct picture {
    struct box box;
    struct dot *dots;
    size_t count, capacity;
    json_t *facts; /* "source", and what that source knows: "step", "time", ... */
};

void picture_init(struct picture *picture);
void picture_free(struct picture *picture);
void picture_note(struct picture *picture, const char *key, double value);
/* One atom in this many is shown. */
int64_t picture_thinning(int64_t atoms);
/* Needs the box. `velocity` may be NULL. */
struct dot *picture_add(struct picture *picture, const double position[3], const double *velocity);
/* The length of a JSON object as I32, that object padded to a multiple of four bytes, and the dots. */
void picture_encode(const struct picture *picture, struct bytes *out);

/* From the master of a live run. Blocks until it answers, which it does at its own pace. */
bool picture_of_run(const char *folder, bool with_energy, struct picture *picture, struct error *err);
bool picture_of_checkpoint(const char *folder, struct picture *picture, struct error *err);

#endif
