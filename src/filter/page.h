/* The words of a refusal: a page for a person, plain text for anything else. */
#pragma once

#include "filter/filter.h"
#include "filter/writer.h"

/* Fills {{title}}, {{head}}, {{main}}, {{name}}, {{contact}} and {{id}} in the page template. */
void reeve_page_write(reeve_writer *writer, const reeve_rules *rules, const reeve_request *request,
                      const reeve_decision *decision, reeve_span id);

void reeve_page_write_plain(reeve_writer *writer, const reeve_rules *rules,
                            const reeve_decision *decision, reeve_span id);
