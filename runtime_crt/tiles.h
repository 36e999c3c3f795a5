/* Register tiles for float32. A tile has `height` rows, which start at x[rows[i]], and `width`
 * columns, a multiple of 8. It reads its weights in order, `width` at a time, and leaves its
 * result in sum[height][width]. All but the pointers are constants at each call. */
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
/* Sums over a window of ny by nx taps, y_step and x_step apart, and `depth` values at each.
 * A column reads its own channel of x if `per_channel`; otherwise all read the same value. */
ALWAYS_INLINE void window_tile(float *sum, int height, int width, const float *x, const int *rows,
                               const float *weight, int ny, int y_step, int nx, int x_step,
                               int depth, int per_channel)
{
    const int vectors = tile_vectors(height, width);
    for (int column = 0; column < width; column += vectors * LANES) {
        const float *w = &weight[column];
        vec acc[ACCUMULATORS];
        UNROLLED for (int i = 0; i < height * vectors; i++) acc[i] = vec_splat(0.0f);
        for (int ky = 0; ky < ny; ky++) {
            for (int kx = 0; kx < nx; kx++) {
                const float *tap = &x[ky * y_step + kx * x_step];
                for (int k = 0; k < depth; k++, tap++, w += width) {
                    UNROLLED for (int i = 0; i < height * vectors; i++)
                    {
                        const float *in = &tap[rows[i / vectors]];
                        const int j = i % vectors * LANES;
                        const vec a = per_channel ? vec_load(&in[column + j]) : vec_splat(*in);
                        acc[i] = vec_madd(a, vec_load(&w[j]), acc[i]);
                    }
                }
            }
        }
        UNROLLED for (int i = 0; i < height * vectors; i++)
            vec_store(&sum[i / vectors * width + column + i % vectors * LANES], acc[i]);
    }
}

// piece: matmul_tile
#define matmul_tile(sum, height, width, x, rows, weight, depth) \
    window_tile(sum, height, width, x, rows, weight, 1, 0, 1, 0, depth, 0)

// piece: conv_tile
#define conv_tile(sum, height, width, x, rows, weight, ny, y_step, nx, x_step, depth) \
    window_tile(sum, height, width, x, rows, weight, ny, y_step, nx, x_step, depth, 0)

// piece: depthwise_tile
#define depthwise_tile(sum, height, width, x, rows, weight, ny, y_step, nx, x_step) \
    window_tile(sum, height, width, x, rows, weight, ny, y_step, nx, x_step, 1, 1)

// end of pieces

#endif
