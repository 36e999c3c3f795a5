/* An ONNX file, through the whole compiler. */
#include "aot/base/parse.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/mutator.h"

/* The file's size chooses, so that the input is a model and nothing else. */
static const char *const OPTIONS[] = {
    "",
    "--io workspace",
    "--weights binary --threads 4",
    "--weights separate --keep-channels",
    "--target cortex-m0 --quantized-io",
    "--target cortex-m4 --io workspace",
    "--target cortex-m4 --ram-limit 1024",
    "--target cortex-m55",
    "--target rv32imc",
    "--cuda",
    "--dump-ir",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Context ctx = {0};
    StringList words = {0}, options = split_list(&ctx, OPTIONS[size % COUNT_OF(OPTIONS)], "");
    PUSH(&ctx, words, scratch_file(&ctx, "model.onnx", (Bytes){data, size}));
    EACH (const char, word, options)
        PUSH(&ctx, words, word);
    compile_in_memory(&ctx, words);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_message(&onnx__model__descriptor, data, size, room, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed)
{
    return cross_messages(&onnx__model__descriptor, (Bytes){data, size}, (Bytes){other, other_size},
                          out, room, seed);
}
