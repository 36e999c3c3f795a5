#include "frontend/onnx/operators/recurrent_activation.h"

#include "aot/ir/ops/elementwise.h"
#include "aot/ir/ops/source.h"

typedef struct GateFormula {
    const char *name;
    ScalarOp op; /* takes x and then the parameters, unless there is a `build` */
    int parameter_count;
    double defaults[2];
    Value *(*build)(Graph *g, Value *x, Value *const *parameters);
} GateFormula;

static Value *affine(Graph *g, Value *x, Value *const *parameters)
{
    return op_add(g, op_mul(g, x, parameters[0]), parameters[1]);
}

static Value *scaled_tanh(Graph *g, Value *x, Value *const *parameters)
{
    return op_mul(g, op_unary(g, OP_TANH, op_mul(g, x, parameters[1])), parameters[0]);
}

static Value *thresholded_relu(Graph *g, Value *x, Value *const *parameters)
{
    Value *is_above = op_binary(g, OP_GT, x, parameters[0]);
    return op_where(g, is_above, x, op_number(g, x->dtype, 0));
}

static const GateFormula FORMULAS[] = {
    {"Affine", .parameter_count = 2, {1, 0}, affine},
    {"Elu", OP_ELU, 1, {1}},
    {"HardSigmoid", OP_HARD_SIGMOID, 2, {0.2F, 0.5}},
    {"LeakyRelu", OP_LEAKY_RELU, 1, {0.01F}},
    {"Relu", OP_RELU},
    {"ScaledTanh", .parameter_count = 2, {1, 1}, scaled_tanh},
    {"Sigmoid", OP_SIGMOID},
    {"Softplus", OP_SOFTPLUS},
    {"Softsign", OP_SOFTSIGN},
    {"Tanh", OP_TANH},
    {"ThresholdedRelu", .parameter_count = 1, {1}, thresholded_relu},
};

static const GateFormula *formula_named(Context *ctx, const char *name)
{
    Text known = {.ctx = ctx};
    for (int i = 0; i < COUNT_OF(FORMULAS); i++) {
        if (equal(string_upper(ctx, name), string_upper(ctx, FORMULAS[i].name)))
            return &FORMULAS[i];
        text_join(&known, ", ", FORMULAS[i].name);
    }
    refuse(ctx, "its activation '%s' is none of %s", printable(ctx, name), text_string(&known));
}

/* Each list's numbers go, in order, to those functions that take such a parameter. */
static void share_out(OnnxNode *n, GateFunction *functions, int count, int parameter)
{
    const Onnx__Attribute *list =
        attribute(n, parameter ? "activation_beta" : "activation_alpha", ATTRIBUTE_FLOATS);
    size_t used = 0;
    for (int i = 0; i < count; i++) {
        const GateFormula *formula = functions[i].formula;
        bool is_given = parameter < formula->parameter_count && list && used < list->n_numbers;
        functions[i].parameters[parameter] =
            is_given ? list->numbers[used++] : formula->defaults[parameter];
    }
}

const GateFunction *read_gate_functions(OnnxNode *n, const char *const *defaults, int directions)
{
    Context *ctx = n->g->ctx;
    int each = 1;
    while (defaults[each])
        each++;
    int count = each * directions;
    const Onnx__Attribute *names = attribute(n, "activations", ATTRIBUTE_STRINGS);
    /* RNN's default lists two directions' worth, and some exporters write that out. */
    if (names && names->n_texts != (size_t)count && names->n_texts != 2 * (size_t)each)
        refuse(ctx, "it needs %d activations, but has %zu", count, names->n_texts);
    GateFunction *functions = NEW_ARRAY(ctx, GateFunction, count);
    for (int i = 0; i < count; i++)
        functions[i].formula = formula_named(
            ctx, names ? string_from_bytes(ctx, names->texts[i].data, names->texts[i].len)
                       : defaults[i % each]);
    share_out(n, functions, count, 0);
    share_out(n, functions, count, 1);
    return functions;
}

Value *apply_gate_function(Graph *g, const GateFunction *function, Value *x)
{
    const GateFormula *formula = function->formula;
    Value *operands[3] = {x};
    for (int i = 0; i < formula->parameter_count; i++)
        operands[1 + i] = op_number(g, x->dtype, function->parameters[i]);
    return formula->build ? formula->build(g, x, operands + 1) : op_map(g, formula->op, operands);
}
