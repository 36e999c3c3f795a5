/* Names an iris from four lengths, with the code that the README's command makes of iris.onnx. */
#include <stdio.h>
#include <stdlib.h>

#include "iris.h"

static const char *const names[] = IRIS_OUTPUT_SPECIES_LABELS;

static int usage(void)
{
    fprintf(stderr, "usage: species SEPAL_LENGTH SEPAL_WIDTH PETAL_LENGTH PETAL_WIDTH, in cm\n");
    return 2;
}

int main(int argc, char **argv)
{
    static iris_workspace workspace;
    float sizes[IRIS_INPUT_SIZES_COUNT], chances[IRIS_OUTPUT_CHANCES_COUNT];
    int64_t species;

    if (argc != 1 + IRIS_INPUT_SIZES_COUNT)
        return usage();
    for (int i = 0; i < IRIS_INPUT_SIZES_COUNT; i++) {
        char *end;
        sizes[i] = strtof(argv[1 + i], &end);
        if (end == argv[1 + i] || *end)
            return usage();
    }
    if (iris_run(&workspace, sizes, &species, chances) != IRIS_OK)
        return 1;
    printf("%s, %.0f%%\n", names[species], 100.0 * chances[species]);
    return 0;
}
