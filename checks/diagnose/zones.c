#include "checks/diagnose/zones.h"

enum {
    MOST_ZONES = 3
};

#define FAMILIAR_ZONES                                                                                                \
    "America/New_York,America/Chicago,America/Denver,America/Los_Angeles,America/Sao_Paulo,Europe/London,"            \
    "Europe/Berlin,Europe/Athens,Europe/Moscow,Asia/Dubai,Asia/Karachi,Asia/Kolkata,Asia/Dhaka,Asia/Bangkok,"         \
    "Asia/Shanghai,Asia/Tokyo,Australia/Sydney,Australia/Brisbane,Pacific/Auckland,Pacific/Honolulu,America/Phoenix," \
    "America/Mexico_City,America/Bogota,Africa/Lagos,Africa/Johannesburg"

Strings zones_to_name(Arena *arena, Strings fitting, Strings named)
{
    const Strings ranks[] = {named, strings_split(arena, FAMILIAR_ZONES, ','), fitting};
    Strings zones = {0};
    for (size_t rank = 0; rank < COUNT_OF(ranks); rank++) {
        for (size_t i = 0; zones.count < MOST_ZONES && i < ranks[rank].count; i++) {
            const char *zone = ranks[rank].items[i];
            if (strings_contain(fitting, zone) && !strings_contain(zones, zone)) {
                LIST_PUSH(arena, &zones, zone);
            }
        }
    }
    return zones;
}
