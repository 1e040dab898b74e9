#include "learn/centres.h"

void reeve_centres_put(reeve_centres *centres, unsigned index, const reeve_point *point,
                       float reach)
{
    centres->count += index == centres->count;
    centres->reaches[index] = reach;
    centres->outlines[index] = reeve_point_outline(point);
    centres->points[index] = *point;
}

void reeve_centres_find(const reeve_centres *centres, const reeve_point *point,
                        reeve_nearby *nearby)
{
    reeve_outline outline = reeve_point_outline(point);
    unsigned candidates = reeve_outline_select(&outline, centres->outlines, centres->reaches,
                                               (unsigned)centres->count, nearby->indices);
    nearby->count = 0;
    for (unsigned i = 0; i < candidates; i++) {
        uint16_t index = nearby->indices[i];
        float distance = reeve_point_distance(point, &centres->points[index]);
        nearby->indices[nearby->count] = index;
        nearby->distances[nearby->count] = distance;
        nearby->count += distance <= centres->reaches[index];
    }
}

bool reeve_centres_are_valid(const reeve_centres *centres)
{
    bool valid = centres->count <= REEVE_CENTRES_MAX;
    for (unsigned i = 0; valid && i < centres->count; i++) {
        valid = reeve_point_is_valid(&centres->points[i]);
    }
    return valid;
}
