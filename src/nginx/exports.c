/* What `load_module` looks up. nginx's own build writes these itself, from the file `config`. */
#include "nginx/module.h"

#pragma GCC visibility push(default)

ngx_module_t *ngx_modules[] = {&ngx_http_portreeve_module, NULL};
char *ngx_module_names[] = {"ngx_http_portreeve_module", NULL};

/*
 * Later modules run first. Here the handlers still run before those of `rewrite`, and the header
 * filter sees what `add_header` and `expires` added.
 */
char *ngx_module_order[] = {"ngx_http_portreeve_module", "ngx_http_headers_filter_module", NULL};
