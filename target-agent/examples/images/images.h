#ifndef IMAGES_H
#define IMAGES_H

#include <stdbool.h>
#include <stdint.h>

/* True once every tenth of a second, at the reset clock of 16 MHz. */
bool board_frame_due(void);

/* Makes the next image file, in a format of its choice. The bytes last until the next call. */
const uint8_t *camera_take(int *size);

/* The sum of an image file's samples, or -1 if it cannot be decoded. */
long decoder_sum(const uint8_t *file, int size);

#endif
