#include "master/view/terminal/sheet.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void sheet_free(struct sheet *sheet)
{
    free(sheet->glyphs);
    *sheet = (struct sheet){0};
}

/* Takes one character off the text. Whatever the locale cannot show becomes a question mark. */
static wchar_t next_character(const char **text)
{
    wchar_t character = 0;
    mbstate_t state = {0};
    size_t size = mbrtowc(&character, *text, strnlen(*text, MB_LEN_MAX), &state);
    bool valid = size <= MB_LEN_MAX;
    *text += valid ? size : 1;
    if (character == L'\n' || character == L'\t')
        return L' ';
    return valid && wcwidth(character) > 0 ? character : L'?';
}

static void put(struct sheet *sheet, enum style style, wchar_t character)
{
    int end = sheet->column + wcwidth(character);
    if (end <= sheet->width || sheet->overflows) {
        GROW(sheet->glyphs, sheet->capacity, sheet->count + 1);
        sheet->glyphs[sheet->count++] = (struct glyph){character, style, sheet->lines, sheet->column};
    }
    sheet->column = end;
}

void sheet_add(struct sheet *sheet, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_from_list(format, arguments);
    va_end(arguments);
    for (const char *rest = text; *rest != '\0';)
        put(sheet, style, next_character(&rest));
    free(text);
}

void sheet_field(struct sheet *sheet, enum style style, int width, const char *text)
{
    int end = sheet->column + width;
    while (*text != '\0') {
        wchar_t character = next_character(&text);
        if (sheet->column + wcwidth(character) >= end)
            break;
        put(sheet, style, character);
    }
    while (sheet->column < end)
        put(sheet, style, L' ');
}

void sheet_paragraph(struct sheet *sheet, enum style style, const char *text)
{
    while (*text != '\0') {
        bool word_fits = *text != ' ' || sheet->column + (int)strcspn(text + 1, " ") < sheet->width;
        if (!sheet->overflows && (!word_fits || sheet->column >= sheet->width)) {
            sheet_end_line(sheet);
            text += strspn(text, " ");
        }
        if (*text != '\0')
            put(sheet, style, next_character(&text));
    }
    sheet_end_line(sheet);
}

void sheet_bar(struct sheet *sheet, enum style style, int width, double fraction)
{
    int inside = width - 2;
    long filled = lround(fmin(fmax(fraction, 0), 1) * inside);
    put(sheet, STYLE_PLAIN, L'[');
    for (int i = 0; i < inside; i++)
        put(sheet, style, i < filled ? L'|' : L' ');
    put(sheet, STYLE_PLAIN, L']');
}

void sheet_end_line(struct sheet *sheet)
{
    sheet->lines++;
    sheet->column = 0;
}

void sheet_print(const struct sheet *sheet, FILE *out)
{
    size_t next = 0;
    for (int line = 0; line < sheet->lines; line++) {
        int blanks = 0; /* held back, so that no line ends in them */
        for (; next < sheet->count && sheet->glyphs[next].line == line; next++) {
            wchar_t character = sheet->glyphs[next].character;
            if (character != L' ')
                fprintf(out, "%*s%lc", blanks, "", (wint_t)character);
            blanks = character == L' ' ? blanks + 1 : 0;
        }
        fputc('\n', out);
    }
}
