/* What the table of keys says, in words. */
#include <ctype.h>
#include <string.h>

#include "common/job.h"
#include "common/memory.h"
#include "master/input/syntax/keys.h"

bool key_applies(const struct key *key, const char *variant)
{
    if (key->only == NULL || variant == NULL)
        return true;
    for (const char *at = key->only; *at != '\0'; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        if (length == strlen(variant) && strncmp(at, variant, length) == 0)
            return true;
        at += length;
    }
    return false;
}

bool is_valid_name(const char *text)
{
    for (const char *at = text; *at != '\0'; at++)
        if (!isascii(*at) || !(isalnum(*at) || strchr("_+-", *at) != NULL))
            return false;
    return isalpha(text[0]) && strlen(text) < NAME_SIZE;
}

static void describe_range(const struct form *form, FILE *out)
{
    fputs(form->kind == FORM_INTEGER ? "a whole number" : "a number", out);
    bool bounded = form->high < 1e9;
    if (form->low == SMALLEST_POSITIVE)
        fprintf(out, bounded ? " above 0 and up to %g" : " above 0", form->high);
    else if (bounded)
        fprintf(out, " from %g to %g", form->low, form->high);
    else if (form->low > -LARGEST_NUMBER)
        fprintf(out, " of %g or more", form->low);
}

static void describe(const struct form *form, FILE *out);

static void describe_list(const struct form *form, FILE *out)
{
    if (form->or_single) {
        describe(form->item, out);
        if (form->high > 1)
            fputs(", or ", out);
    }
    if (form->high == 1)
        return;
    if (form->low > 1)
        fprintf(out, form->low < form->high ? "a list of %g or %g" : "a list of %g", form->low, form->high);
    else
        fputs("a list", out);
    if (form->or_single) {
        fputs(form->low > 1 ? "" : " of them", out);
    } else {
        fputs(", each ", out);
        describe(form->item, out);
    }
}

static void describe_map(const struct form *form, FILE *out)
{
    if (form->title != NULL) {
        fprintf(out, "a map of %s keys", form->title);
        return;
    }
    for (const struct key *key = form->keys; key->name != NULL; key++)
        fprintf(out, "%s%s: ...", key == form->keys ? "a map {" : ", ", key->name);
    fputs("}", out);
}

static void describe(const struct form *form, FILE *out)
{
    switch (form->kind) {
    case FORM_NUMBER:
    case FORM_INTEGER:
        describe_range(form, out);
        break;
    case FORM_FLAG:
        fputs("true or false", out);
        break;
    case FORM_WORD:
        for (const char *const *word = form->words; *word != NULL; word++)
            fprintf(out, "%s%s", word == form->words ? "" : word[1] != NULL ? ", " : " or ", *word);
        break;
    case FORM_NAME:
        fputs("a name", out);
        break;
    case FORM_TEXT:
        fputs("text", out);
        break;
    case FORM_LIST:
        describe_list(form, out);
        break;
    case FORM_NAMED:
        fputs(form->of_pairs ? "a map from each pair to " : "a map from each name to ", out);
        describe(form->item, out);
        break;
    case FORM_MAP:
        describe_map(form, out);
        break;
    }
    if (form->other != NULL) {
        fputs(", or ", out);
        describe(form->other, out);
    }
}

char *form_describe(const struct form *form)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    describe(form, out);
    REQUIRE(fclose(out) == 0);
    return text;
}
