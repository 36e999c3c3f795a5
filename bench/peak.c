/* As many multiply-adds as one core can do, for speed.py to time. */
#ifdef __AVX512F__
enum { LANES = 16 };
#elif defined(__AVX__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { SUMS = 12, STEPS = 100000 };
typedef float vec __attribute__((vector_size(4 * LANES)));

volatile float seed = 0.5F;

long macs_per_call(void)
{
    return (long)LANES * SUMS * STEPS;
}

void repeat(long times)
{
    vec sums[SUMS], factor = (vec){0} + seed;
    for (int i = 0; i < SUMS; i++)
        sums[i] = factor * (float)i;
    for (long step = 0; step < times * STEPS; step++) {
#pragma GCC unroll 12
        for (int i = 0; i < SUMS; i++)
            sums[i] = sums[i] * factor + factor;
    }
    for (int i = 1; i < SUMS; i++)
        sums[0] += sums[i];
    for (int lane = 0; lane < LANES; lane++)
        seed = sums[0][lane] * 0 + seed;
}
