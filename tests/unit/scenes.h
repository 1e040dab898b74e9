/* Situations on the virtual stage that many of the filter's tests start from. */
#pragma once

#include "virtual/stage.h"

virtual_stage *scene_calm(int site);
void scene_pass_time(virtual_stage *stage, reeve_time time);

/* Asks for "PREFIXn" with n counting from 0, `gap` apart, and returns how many reached the site. */
unsigned scene_ask(virtual_stage *stage, virtual_client *client, virtual_purpose purpose,
                   const char *prefix, unsigned count, reeve_time gap);

/* 100 requests a second, each from a new address, and how many of them reached the site. */
unsigned scene_swarm(virtual_stage *stage, virtual_software software, virtual_purpose purpose,
                     unsigned seconds);

/* A calm wiki on which a swarm of that software has then been learnt. */
virtual_stage *scene_besieged(virtual_software software, virtual_purpose purpose);

/* Opens a page as a browser does, solving any check. Returns how many checks it met. */
unsigned scene_browse(virtual_stage *stage, virtual_client *client, const char *target);

/* The same for one of so many pages, drawn at random. */
unsigned scene_browse_any(virtual_stage *stage, virtual_client *client, unsigned pages);
