/* Text for people, and from them. */
#include "common/memory.h"
#include "master/text/duration.h"
#include "master/text/number.h"
#include "master/text/printable.h"
#include "tests/unit/suites.h"

static const struct {
    double seconds;
    const char *text;
} durations[] = {
    {-1, "0.00 s"},        {NAN, "0.00 s"},    {0.25, "0.25 s"},
    {2.5, "2.5 s"},        {59.4, "59 s"},     {59.6, "1 min 0 s"},
    {12000, "3 h 20 min"}, {90000, "1 d 1 h"}, {INFINITY, "11574074 d 1 h"},
};

START_TEST(a_duration_has_at_most_two_units)
{
    struct duration_words words = duration_words(durations[_i].seconds);
    ck_assert_str_eq(words.text, durations[_i].text);
}
END_TEST

START_TEST(control_characters_are_replaced)
{
    char joined[] = "Å\033[2J\r\n\tb", kept[] = "Å\033[2J\r\n\tb";
    ck_assert_str_eq(make_printable(joined, JOIN_LINES), "Å?[2J?  b");
    ck_assert_str_eq(make_printable(kept, KEEP_LINES), "Å?[2J?\n\tb");
}
END_TEST

START_TEST(a_whole_number_is_all_of_its_text_and_within_bounds)
{
    static const char *const wrong[] = {"", "x", "1x", "1.5", "-1", "11", "nan"};
    double number = 0;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ck_assert_msg(!read_whole_number(wrong[i], 0, 10, &number), "`%s` was taken", wrong[i]);
    ck_assert(read_whole_number("10", 0, 10, &number) && number == 10);
}
END_TEST

SUITE(text)
{
    tcase_add_loop_test(tests, a_duration_has_at_most_two_units, 0, COUNT_OF(durations));
    tcase_add_test(tests, control_characters_are_replaced);
    tcase_add_test(tests, a_whole_number_is_all_of_its_text_and_within_bounds);
}
