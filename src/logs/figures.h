/* Numbers as people read them. The text of a result lasts until the end of the statement. */
#pragma once

typedef struct {
    char text[32];
} reeve_figure;

reeve_figure reeve_figure_count(long long count);                 /* 1,234,567 */
reeve_figure reeve_figure_share(long long part, long long whole); /* 12.3% */
reeve_figure reeve_figure_bytes(long long bytes);                 /* 1.2 MB */
reeve_figure reeve_figure_duration(long long milliseconds);       /* 1.5 hours */
