// Runs a network and its quantized form on the same pictures, in one workspace.
#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>

#include "original.h"
#include "quantized.h"

namespace
{

using Image = std::array<float, ORIGINAL_INPUT_IMAGE_COUNT>;
using Probabilities = std::array<float, ORIGINAL_OUTPUT_PROBABILITIES_COUNT>;

// A workspace keeps nothing between runs, so models that take turns need only the largest.
union {
    original_workspace original;
    quantized_workspace quantized;
} workspace;

bool read_picture(std::istream &file, int &label, Image &image)
{
    label = file.get();
    for (float &pixel : image)
        pixel = static_cast<float>(file.get()) / 255;
    return file.good();
}

std::ptrdiff_t best_class(const Probabilities &probabilities)
{
    return std::max_element(probabilities.begin(), probabilities.end()) - probabilities.begin();
}

} // namespace

int main(int argc, char **argv)
{
    std::ifstream file(argc == 2 ? argv[1] : "", std::ios::binary);
    if (!file) {
        std::cerr << "usage: compare PICTURES.bin\n";
        return 2;
    }
    std::cout << "workspace: " << sizeof workspace << " bytes\n";
    Image image;
    Probabilities before, after;
    for (int label; read_picture(file, label, image);) {
        if (original_run(&workspace.original, image.data(), before.data()) != ORIGINAL_OK ||
            quantized_run(&workspace.quantized, image.data(), after.data()) != QUANTIZED_OK)
            return 1;
        std::cout << "label " << label << ", original " << best_class(before) << ", quantized "
                  << best_class(after) << '\n';
    }
    return 0;
}
