/* The three formats. */
#ifndef MASTER_FORMATS_READERS_READERS_H
#define MASTER_FORMATS_READERS_READERS_H

#include "master/formats/readers/atom_line.h"

/* A format of frames, each a header and then a line for every atom. */
struct framed_format {
    /* Whether the present line, which has a word, can be a frame's first. Leaves it unread. */
    bool (*starts_frame)(struct lines *in);
    /* From that line on. Without a form the frame is being skipped, and only its count matters. */
    bool (*read_header)(struct draft *draft, struct line_form *form);
};

extern const struct framed_format xyz_format, dump_format;

/* Whether the present line is one of a data file's header. */
bool is_data_header_line(struct lines *in);
/* Leaves the line after the header as the present one; it is empty at the end of the file. */
bool read_data_header(struct draft *draft, bool *has_depth);
bool read_data_file(struct draft *draft);

#endif
