/* Lines of styled text of a set width, which go to a pipe or to a terminal alike. Control characters are
 * replaced, so that a name or a message cannot drive the terminal. */
#ifndef MASTER_VIEW_TERMINAL_SHEET_H
#define MASTER_VIEW_TERMINAL_SHEET_H

#include <stdio.h>
#include <wchar.h>

#include "common/error.h"

enum style { STYLE_PLAIN, STYLE_STRONG, STYLE_HEADING, STYLE_GOOD, STYLE_WARNING, STYLE_BAD, STYLE_COUNT };

struct glyph {
    wchar_t character;
    enum style style;
    int line, column;
};

/* All zeros but for `width` is an empty sheet. What passes the width is left out, unless `overflows`. */
struct sheet {
    int width;
    bool overflows;
    int lines, column; /* where the next text goes */
    struct glyph *glyphs;
    size_t count, capacity;
};

void sheet_free(struct sheet *sheet);
void sheet_add(struct sheet *sheet, enum style style, const char *format, ...) PRINTF_LIKE(3);
/* Cut or padded to `width` columns, the last of them blank. */
void sheet_field(struct sheet *sheet, enum style style, int width, const char *text);
/* Broken into as many lines as it needs, and ended. */
void sheet_paragraph(struct sheet *sheet, enum style style, const char *text);
/* "[||||    ]", `width` columns in all. */
void sheet_bar(struct sheet *sheet, enum style style, int width, double fraction);
void sheet_end_line(struct sheet *sheet);
void sheet_print(const struct sheet *sheet, FILE *out);

#endif
