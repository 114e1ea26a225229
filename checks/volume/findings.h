/* Turns the periods at fault into findings, each with its backfill. */
#ifndef CHECKS_VOLUME_FINDINGS_H
#define CHECKS_VOLUME_FINDINGS_H

#include "checks/volume/judgement.h"
#include "checks/volume/read.h"

typedef struct {
    const VolumeOptions *options;
    const Calendar *calendar;
    const Group *group;
    Series series;
    Judgement judgement;
} JudgedGroup;

/* One for each run of periods with the same fault. */
void volume_add_findings(Arena *arena, const JudgedGroup *judged, Findings *out);

#endif
