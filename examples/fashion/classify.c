/* Says what a 28 by 28 picture shows, with the code of `aotc fashion.onnx -o fashion.c`. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "fashion.h"

enum {
    HEIGHT = FASHION_INPUT_IMAGE_DIM2,
    WIDTH = FASHION_INPUT_IMAGE_DIM3,
    CLASS_COUNT = FASHION_OUTPUT_PROBABILITIES_COUNT,
    CLASSES_SHOWN = 3,
    LARGEST_HEADER_NUMBER = 65535
};

static const char *const class_names[CLASS_COUNT] = {
    "T-shirt or top", "trouser", "pullover", "dress", "coat",
    "sandal",         "shirt",   "sneaker",  "bag",   "ankle boot",
};

/* A comment runs from # to the end of its line, and reads as that line's end. */
static int read_header_character(FILE *file)
{
    int c = getc(file);
    if (c == '#')
        while (c != '\n' && c != EOF)
            c = getc(file);
    return c;
}

/* Also consumes the one space that ends the number. Returns -1 if the header is damaged. */
static long read_header_number(FILE *file)
{
    long number = 0;
    int c = read_header_character(file);
    while (isspace(c))
        c = read_header_character(file);
    for (; isdigit(c) && number <= LARGEST_HEADER_NUMBER; c = read_header_character(file))
        number = 10 * number + (c - '0');
    return isspace(c) ? number : -1;
}

/* Fills the image with values in 0..1. Returns NULL, or what is wrong with the file. */
static const char *read_pgm(FILE *file, float *image)
{
    char magic[2];
    if (fread(magic, 1, sizeof magic, file) != sizeof magic || memcmp(magic, "P5", 2) != 0)
        return "not a binary PGM file (it must start with P5)";
    long width = read_header_number(file);
    long height = read_header_number(file);
    long white = read_header_number(file);
    if (width < 0 || height < 0 || white < 0)
        return "the PGM header is damaged";
    if (width != WIDTH || height != HEIGHT)
        return "the picture must be 28 by 28 pixels";
    if (white < 1 || white > 255)
        return "the largest grey value must be 1 to 255";
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        int grey = getc(file);
        if (grey == EOF)
            return "the file ends before its last pixel";
        image[i] = (float)grey / (float)white;
    }
    return NULL;
}

static const char *read_picture(const char *path, float *image)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return strerror(errno);
    const char *problem = read_pgm(file, image);
    fclose(file);
    return problem;
}

/* Overwrites the probabilities that it prints. */
static void print_best_classes(float *probabilities)
{
    for (int rank = 0; rank < CLASSES_SHOWN; rank++) {
        int best = 0;
        for (int i = 1; i < CLASS_COUNT; i++)
            if (probabilities[i] > probabilities[best])
                best = i;
        printf("%5.1f%%  %s\n", 100.0 * probabilities[best], class_names[best]);
        probabilities[best] = -1;
    }
}

int main(int argc, char **argv)
{
    static fashion_workspace workspace;
    float image[FASHION_INPUT_IMAGE_COUNT];
    float probabilities[CLASS_COUNT];

    if (argc != 2) {
        fprintf(stderr, "usage: classify PICTURE.pgm\n");
        return 2;
    }
    const char *problem = read_picture(argv[1], image);
    if (problem) {
        fprintf(stderr, "%s: %s\n", argv[1], problem);
        return 1;
    }
    int status = fashion_run(&workspace, image, probabilities);
    if (status != FASHION_OK) {
        fprintf(stderr, "the model failed with status %d\n", status);
        return 1;
    }
    print_best_classes(probabilities);
    return 0;
}
