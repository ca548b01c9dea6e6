/* One frame of a trajectory that steadmd wrote. A frame is named by any byte offset within it, so a file
 * of any size needs no index. Past the end, or in a frame that is still being written, the last whole one is
 * given. The picture's "start" and "end" say where it lies. */
#ifndef MASTER_VIEW_DATA_FRAMES_H
#define MASTER_VIEW_DATA_FRAMES_H

#include "master/view/data/folder.h"
#include "master/view/data/picture.h"

typedef bool frame_reader(const char *folder, struct folder_file *file, int64_t offset,
                          struct picture *picture, struct error *err);

/* The first names its species in the picture's "species". The last is for one thread at a time. */
frame_reader picture_of_xyz, picture_of_dump, picture_of_dcd;

#endif
