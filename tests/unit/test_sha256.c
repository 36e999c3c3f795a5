#include "aot/base/sha256.h"

#include <string.h>

#include "tests/unit/suite.h"

static void check_digest(const char *data, size_t size, const char *expected)
{
    char hex[SHA256_HEX_SIZE];
    sha256_hex(data, size, hex);
    ck_assert_str_eq(hex, expected);
}

static void check_repeated_a(size_t size, const char *expected)
{
    static char letters[1000000];
    memset(letters, 'a', size);
    check_digest(letters, size, expected);
}

START_TEST(standard_messages)
{
    check_digest(NULL, 0, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    check_digest("abc", 3, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    check_digest("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq", 56,
                 "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
    check_repeated_a(1000000, "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}
END_TEST

/* The digests are sha256sum's. */
START_TEST(lengths_around_the_padding_boundaries)
{
    check_repeated_a(55, "9f4390f8d30c2dd92ec9f095b65e2b9ae9b0a925a5258e241c9f1e910f734318");
    check_repeated_a(63, "7d3e74a05d7db15bce4ad9ec0658ea98e3f06eeecf16b4c6fff2da457ddc2f34");
    check_repeated_a(64, "ffe054fe7ae0cb6dc65c3af9b61d5209f439851db43d0ba5997337df154668eb");
    check_repeated_a(65, "635361c48bb9eab14198e76ea8ab7f1a41685d6ad62aa9146d301d4f17eb0ae0");
}
END_TEST

TEST_MAIN("sha256", standard_messages, lengths_around_the_padding_boundaries)
