/* check [--time]: runs the model that it is linked with, on host pointers and then on device
 * pointers, and compares with what the folder expects.
 *
 * Port N's data is in port_N.bin. Each line of outputs.txt is "PORT COUNT BITS KIND EXPONENT_BITS
 * RTOL ATOL", where the kind is f (IEEE float), i (signed) or u (unsigned). */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <fstream>
#include <iterator>
#include <string>

#include "on_device.h"

typedef std::vector<unsigned char> Bytes;

struct Output {
    int port;
    size_t count;
    int bits;
    char kind;
    int exponent_bits;
    double rtol, atol;
};

static Bytes read_port(int port)
{
    std::ifstream file("port_" + std::to_string(port) + ".bin", std::ios::binary);
    REQUIRE(!file);
    return Bytes(std::istreambuf_iterator<char>(file), {});
}

static long double decode_float(uint64_t word, int bits, int exponent_bits)
{
    const int fraction_bits = bits - 1 - exponent_bits, greatest = (1 << exponent_bits) - 1;
    const uint64_t one = UINT64_C(1) << fraction_bits, fraction = word % one;
    const int exponent = (int)(word >> fraction_bits) & greatest;
    const long double magnitude =
        exponent == greatest ? (fraction ? NAN : INFINITY)
                             : ldexpl(exponent ? one + fraction : fraction,
                                      std::max(exponent, 1) - greatest / 2 - fraction_bits);
    return word >> (bits - 1) ? -magnitude : magnitude;
}

static long double element(const Output &output, const Bytes &data, size_t index)
{
    uint64_t word = 0;
    memcpy(&word, &data[index * output.bits / 8], (output.bits + 7) / 8);
    word = word >> (index * output.bits % 8) & UINT64_MAX >> (64 - output.bits);
    if (output.kind == 'f')
        return decode_float(word, output.bits, output.exponent_bits);
    const bool is_negative = output.kind == 'i' && word >> (output.bits - 1);
    return word - (is_negative ? ldexpl(1, output.bits) : 0);
}

static bool matches(const Output &output, const Bytes &result)
{
    const Bytes expected = read_port(output.port);
    for (size_t i = 0; i < output.count; i++) {
        const long double got = element(output, result, i), want = element(output, expected, i);
        const long double room = output.atol + output.rtol * fabsl(want);
        if (isfinite(want) ? fabsl(got - want) <= room : got == want || (isnan(got) && isnan(want)))
            continue;
        printf("port %d, element %zu is %Lg, expected %Lg\n", output.port, i, got, want);
        return false;
    }
    return true;
}

template <typename Run>
static bool passes(Run run)
{
    std::vector<Bytes> data;
    std::vector<void *> ports;
    for (int i = 0; i < PORT_COUNT; i++) {
        data.push_back(PORTS[i].is_input ? read_port(i) : Bytes(PORTS[i].bytes, 0xFF));
        ports.push_back(data.back().data());
    }
    REQUIRE(run(ports.data()));
    std::ifstream outputs("outputs.txt");
    int compared = 0;
    for (Output o;
         outputs >> o.port >> o.count >> o.bits >> o.kind >> o.exponent_bits >> o.rtol >> o.atol;
         compared++)
        if (!matches(o, data[o.port]))
            return false;
    return compared > 0 && outputs.eof();
}

int main(int argc, char **)
{
    model_cuda *workspace;
    if (const int status = model_cuda_create(&workspace)) {
        printf("%s\n", model_cuda_describe(status));
        return EXIT_FAILURE;
    }
    bool is_right = passes([&](void *const *ports) { return bound_run(workspace, ports); });
    {
        DeviceRun device(workspace);
        is_right = is_right && passes([&](void *const *ports) { return device.run(ports); });
        if (is_right && argc > 1)
            printf("%.1f us a run\n", 1e6 * seconds_for(device.stream, [&] { device.launch(); }));
    }
    model_cuda_destroy(workspace);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
