/* The full-screen view of `steadmd status --watch`. */
#ifndef MASTER_VIEW_TERMINAL_WATCH_H
#define MASTER_VIEW_TERMINAL_WATCH_H

enum { WATCH_SECONDS = 1 };

/* Returns when the user quits. False, at once, if this terminal cannot show it. */
bool watch_in_terminal(const char *folder);

#endif
