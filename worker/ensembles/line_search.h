/* Finds where the energy stops falling along a line, from its slopes. A slope is positive downhill. */
#ifndef WORKER_ENSEMBLES_LINE_SEARCH_H
#define WORKER_ENSEMBLES_LINE_SEARCH_H

/* Stored in checkpoints as F64 values: append only. */
struct line_search {
    double first_slope;
    double at;                   /* the present point */
    double before, before_slope; /* the last point known to be short of the minimum */
    double beyond, beyond_slope; /* the first known to be past it, or zeros */
    double trials;
    double cut_short; /* 1 if the last move was the longest allowed */
};

/* Both return how far to move along the line, which is at most `longest`. */
double line_search_begin(struct line_search *line, double slope, double guess, double longest);
double line_search_refine(struct line_search *line, double slope, double longest);
/* Whether the present point, which has this slope, is good enough. */
bool line_search_is_done(const struct line_search *line, double slope);

#endif
