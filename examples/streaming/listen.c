/* Reads 8 kHz 16-bit little-endian sound from standard input, and says when beeps start and end. */
#include <stdbool.h>
#include <stdio.h>

#include "detector.h"

enum { RATE = 8000, FRAME = DETECTOR_INPUT_SAMPLES_COUNT };

static bool read_frame(float *samples)
{
    unsigned char bytes[FRAME][2];
    if (fread(bytes, sizeof bytes, 1, stdin) != 1)
        return false;
    for (int i = 0; i < FRAME; i++)
        samples[i] = (float)(((bytes[i][1] ^ 0x80) << 8 | bytes[i][0]) - 32768) / 32768;
    return true;
}

int main(void)
{
    static detector_workspace workspace;
    detector_state state;
    float samples[FRAME], beep;
    bool is_on = false;

    detector_reset(&state);
    for (long frame = 0; read_frame(samples); frame++) {
        if (detector_run(&workspace, &state, samples, &beep) != DETECTOR_OK)
            return 1;
        if (is_on ? beep < 0.2f : beep > 0.8f) {
            is_on = !is_on;
            printf("%.2f s: beep %s\n", (double)frame * FRAME / RATE, is_on ? "starts" : "ends");
            fflush(stdout);
        }
    }
    return 0;
}
