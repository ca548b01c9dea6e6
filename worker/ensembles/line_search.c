#include "worker/ensembles/line_search.h"

#include <math.h>

/* After PATIENCE trials the slopes are likely to be noise, or to have a step at the cutoff. */
enum { PATIENCE = 4, MOST_TRIALS = 12, FASTEST_GROWTH = 10 };
static const double FLAT_ENOUGH = 0.1, BRACKET_MARGIN = 0.1;

static double move_to(struct line_search *line, double target, double longest)
{
    double move = fmin(target - line->at, longest);
    line->cut_short = move == longest;
    line->at += move;
    line->trials++;
    return move;
}

double line_search_begin(struct line_search *line, double slope, double guess, double longest)
{
    *line = (struct line_search){.first_slope = slope, .before_slope = slope};
    return move_to(line, guess, longest);
}

bool line_search_is_done(const struct line_search *line, double slope)
{
    double remaining = slope / line->first_slope;
    return !(fabs(remaining) > FLAT_ENOUGH) || (remaining > 0 && line->cut_short != 0) ||
           (line->trials >= PATIENCE && remaining > -1) || line->trials >= MOST_TRIALS;
}

double line_search_refine(struct line_search *line, double slope, double longest)
{
    if (slope > 0 && line->beyond == 0) {
        double fall = line->before_slope - slope, span = line->at - line->before;
        double further = fall * FASTEST_GROWTH > slope ? span * slope / fall : span * FASTEST_GROWTH;
        line->before = line->at;
        line->before_slope = slope;
        return move_to(line, line->at + further, longest);
    }
    *(slope > 0 ? &line->before : &line->beyond) = line->at;
    *(slope > 0 ? &line->before_slope : &line->beyond_slope) = slope;
    double share = line->before_slope / (line->before_slope - line->beyond_slope);
    /* The secant is exact for a parabola. If it has missed once, it may be creeping up a steep wall. */
    if (line->trials > 1)
        share = fmin(fmax(share, BRACKET_MARGIN), 1 - BRACKET_MARGIN);
    return move_to(line, line->before + share * (line->beyond - line->before), longest);
}
