#include "logs/url.h"

#include "filter/request.h"

reeve_span reeve_url_take_authority(reeve_span *url)
{
    reeve_span rest = *url;
    reeve_span scheme = reeve_span_cut(&rest, '/');
    if (scheme.length == 0 || scheme.data[scheme.length - 1] != ':' ||
        !reeve_span_starts(rest, REEVE_SPAN("/"))) {
        return REEVE_SPAN("");
    }
    reeve_span after_scheme = reeve_span_after(rest, 1);
    reeve_span authority = reeve_url_authority(*url);
    *url = authority.length < after_scheme.length ? reeve_span_after(after_scheme, authority.length)
                                                  : REEVE_SPAN("/");
    return authority;
}

reeve_span reeve_url_host(reeve_span authority)
{
    reeve_span host = reeve_span_cut(&authority, ':');
    host.length -= host.length > 0 && host.data[host.length - 1] == '.';
    return host;
}
