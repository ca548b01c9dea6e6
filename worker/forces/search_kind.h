/* The search of search.h, as compiled for one SIMD level. */
#ifndef WORKER_FORCES_SEARCH_KIND_H
#define WORKER_FORCES_SEARCH_KIND_H

#include "worker/forces/search.h"

struct search;

struct search_kind {
    /* The domain outlives the search. */
    struct search *(*open)(const struct domain *domain, enum shell shell);
    void (*close)(struct search *search);
    /* The domain's clusters are new. */
    void (*index)(struct search *search);
    struct candidates (*near)(struct search *search, size_t cluster);
};

#endif
