/* The batches that a finding needs built again. volume_repair_windows reads back what is noted here. */
#ifndef CHECKS_VOLUME_REPAIR_H
#define CHECKS_VOLUME_REPAIR_H

#include "checks/volume/volume.h"

/* Rounds the window out to whole batches, and gives the finding those as facts and as a command. */
void volume_set_backfill(Arena *arena, const VolumeOptions *options, Window window, Finding *finding);

#endif
