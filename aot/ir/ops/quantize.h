/* Between real numbers and the integers that stand for them. Scales and zero points broadcast by
 * NumPy's rule, and a zero point has the integers' dtype. */
#ifndef AOT_IR_OPS_QUANTIZE_H
#define AOT_IR_OPS_QUANTIZE_H

#include "aot/ir/ops/window.h"

enum { QUANTIZE_X, QUANTIZE_SCALE, QUANTIZE_ZERO_POINT };

extern const Op QUANTIZE_OP, DEQUANTIZE_OP, FLIP_SIGN_OP;

/* round(x / scale) + zero_point, with ties to even, saturated. */
Value *op_quantize(Graph *g, Value *x, Value *scale, Value *zero_point);
/* (x - zero_point) * scale, in float32. */
Value *op_dequantize(Graph *g, Value *x, Value *scale, Value *zero_point);
/* Between uint8 and int8, or uint16 and int16, keeping the order: 0 and -128 correspond. */
Value *op_flip_sign(Graph *g, Value *x);
/* Flips uint8 and uint16, and returns any other value as it is. */
Value *op_to_signed(Graph *g, Value *x);

typedef struct Operands {
    Value *x, *x_zero, *weights, *weights_zero;
} Operands;

/* The sum of (x - x_zero) * (weights - weights_zero) is sums + bias. */
typedef struct Products {
    Value *sums, *bias; /* int32, or int64 if `bits` asks for it */
    int bits;           /* no sum is larger than 2^bits */
} Products;

/* x has one zero point, and the weights have one, or one for each filter. */
Products op_quantized_conv(Graph *g, Operands operands, ConvAttrs conv);
/* As op_matmul(). x's zero point may vary by row, and the weights' by column. */
Products op_quantized_matmul(Graph *g, Operands operands);

/* No number of this integer type is larger in size than 2^bits. */
int magnitude_bits(DType dtype);
/* How many bits a sum of `count` terms has beyond those of a term. */
int carry_bits(int64_t count);
/* int32 if it has room for numbers of this size and a bias, and otherwise int64. */
DType dtype_for_bits(int bits);
/* Whether only the last axis has more than one item. */
bool is_per_channel(const Value *parameter);
/* The one axis along which a parameter varies, or -1 if there are several. */
int varying_axis(const Value *parameter);
/* The node again, with another first input. */
Value *op_applied_to(Graph *g, const Node *node, Value *x);
/* A parameter of the input of a view or a take, made to broadcast over its output. NULL stays. */
Value *viewed_parameter(Graph *g, const Node *view, Value *parameter);

#endif
