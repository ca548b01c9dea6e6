/* A length of time, for people. */
#ifndef MASTER_TEXT_DURATION_H
#define MASTER_TEXT_DURATION_H

struct duration_words {
    char text[48];
};

/* Such as "0.25 s" or "3 h 20 min". */
struct duration_words duration_words(double seconds);

#endif
