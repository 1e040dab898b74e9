#include "findings_text.h"

#include <stdio.h>

const char *findings_text(reeve_findings *findings)
{
    static char text[4096];
    json_decref(reeve_findings_summarise(findings));
    size_t length = 0;
    text[0] = '\0';
    for (size_t i = 0; i < findings->list.count && length < sizeof text; i++) {
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%s %s", i ? "; " : "",
                                   findings->list.items[i].kind, findings->list.items[i].subject);
    }
    return text;
}
