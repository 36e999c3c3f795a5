/* Floating-point numbers as text, independent of the locale and the C library. */
#ifndef AOT_BASE_DECIMAL_H
#define AOT_BASE_DECIMAL_H

enum { DECIMAL_MAX = 32 };

/* Write the shortest decimal that reads back as the finite `value`, and return its length. The
 * text is a C floating literal without a suffix: "1.0", "-0.0", "0.0123", "1e-7", "2.5e38". */
int decimal_from_float(char out[DECIMAL_MAX], float value);
int decimal_from_double(char out[DECIMAL_MAX], double value);

#endif
