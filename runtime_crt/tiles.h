/* Register tiles for float32. */
#ifndef RUNTIME_CRT_TILES_H
#define RUNTIME_CRT_TILES_H

#include "runtime_crt/bits.h"
#include "runtime_crt/vector.h"

// piece: tile_vectors
/* How many vectors of each row fit in registers at once. */
ALWAYS_INLINE int tile_vectors(int height, int width)
{
    const int all = width / LANES, room = ACCUMULATORS / height;
    const int odd = all % 3 == 0 && room >= 3 ? 3 : 1, twos = all & -all, most = room / odd;
    const int power = most >= 8 ? 8 : most >= 4 ? 4 : most >= 2 ? 2 : 1;
    return odd * (power < twos ? power : twos);
}

// piece: window_tile
/* Fills sum[height][width]. Row i reads x from i * row_step on, at a window of ny by nx taps that
 * are y_step and x_step apart, and `depth` values at each tap. The weights are read in order,
 * `width` at a time. If `per_channel`, each column reads its own channel of x. */
ALWAYS_INLINE void window_tile(float *sum, int height, int width, const float *x, int row_step,
                               const float *weight, int ny, int y_step, int nx, int x_step,
                               int depth, int per_channel)
{
    const int vectors = tile_vectors(height, width);
    for (int column = 0; column < width; column += vectors * LANES) {
        vec acc[ACCUMULATORS];
        int w = column;
        UNROLLED
        for (int i = 0; i < height * vectors; i++)
            acc[i] = vec_splat(0.0f);
        for (int ky = 0; ky < ny; ky++) {
            for (int kx = 0; kx < nx; kx++) {
                for (int k = 0; k < depth; k++, w += width) {
                    UNROLLED
                    for (int i = 0; i < height * vectors; i++) {
                        const float *in = &x[ky * y_step + kx * x_step + i / vectors * row_step];
                        const int j = i % vectors * LANES;
                        const vec a = per_channel ? vec_load(&in[column + j]) : vec_splat(in[k]);
                        acc[i] = vec_madd(a, vec_load(&weight[w + j]), acc[i]);
                    }
                }
            }
        }
        UNROLLED
        for (int i = 0; i < height * vectors; i++)
            vec_store(&sum[i / vectors * width + column + i % vectors * LANES], acc[i]);
    }
}

// piece: matmul_tile
#define matmul_tile(sum, height, width, x, row_step, weight, depth) \
    window_tile(sum, height, width, x, row_step, weight, 1, 0, 1, 0, depth, 0)

// piece: conv_tile
#define conv_tile(sum, height, width, x, row_step, weight, ny, y_step, nx, x_step, depth) \
    window_tile(sum, height, width, x, row_step, weight, ny, y_step, nx, x_step, depth, 0)

// piece: depthwise_tile
#define depthwise_tile(sum, height, width, x, row_step, weight, ny, y_step, nx, x_step) \
    window_tile(sum, height, width, x, row_step, weight, ny, y_step, nx, x_step, 1, 1)

// end of pieces

#endif
