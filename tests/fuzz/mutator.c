#include "tests/fuzz/mutator.h"

#include <math.h>
#include <string.h>

#include "frontend/onnx/operator.h"
#include "tests/fuzz/harness.h"

/* A field of one message, set or not. */
typedef struct Site {
    ProtobufCMessage *message;
    const ProtobufCFieldDescriptor *field;
} Site;

typedef LIST(Site) Sites;

typedef struct Mutation {
    Context ctx;
    uint64_t seed;
    const ProtobufCMessageDescriptor *type;
    Bytes original, donor;
    Sites sites, donor_sites;
    Bytes result;
} Mutation;

static size_t below(Mutation *m, size_t count)
{
    ENSURE(count > 0);
    m->seed = m->seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(m->seed >> 33) % count;
}

#define ONE_OF(m, array) ((array)[below(m, COUNT_OF(array))])

static bool is_repeated(Site site)
{
    return site.field->label == PROTOBUF_C_LABEL_REPEATED;
}

static void *member(Site site, unsigned offset)
{
    return (char *)site.message + offset;
}

static size_t item_size(Site site)
{
    switch (site.field->type) {
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_FLOAT: return 4;
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE: return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES: return sizeof(ProtobufCBinaryData);
    default: return 8;
    }
}

static void *item_at(Site site, size_t index)
{
    void *place = member(site, site.field->offset);
    return is_repeated(site) ? *(char **)place + index * item_size(site) : place;
}

static size_t item_count(Site site)
{
    void *quantifier = member(site, site.field->quantifier_offset);
    if (is_repeated(site))
        return *(size_t *)quantifier;
    if (site.field->quantifier_offset)
        return (size_t) * (protobuf_c_boolean *)quantifier;
    return *(void **)item_at(site, 0) != site.field->default_value;
}

static void list_sites(Context *ctx, ProtobufCMessage *message, Sites *sites)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        Site site = {message, &message->descriptor->fields[i]};
        PUSH(ctx, *sites, site);
        for (size_t j = 0; site.field->type == PROTOBUF_C_TYPE_MESSAGE && j < item_count(site); j++)
            list_sites(ctx, *(ProtobufCMessage **)item_at(site, j), sites);
    }
}

/* Sets the field, or inserts the item if the field is repeated. */
static void add_item(Mutation *m, Site site, size_t at, const void *item)
{
    size_t size = item_size(site), count = item_count(site);
    if (!is_repeated(site)) {
        memmove(item_at(site, 0), item, size);
        if (site.field->quantifier_offset)
            *(protobuf_c_boolean *)member(site, site.field->quantifier_offset) = true;
        return;
    }
    char *items = allocate(&m->ctx, (count + 1) * size);
    for (size_t i = 0; i <= count; i++)
        memcpy(items + i * size, i == at ? item : item_at(site, i - (i > at)), size);
    *(char **)member(site, site.field->offset) = items;
    *(size_t *)member(site, site.field->quantifier_offset) = count + 1;
}

static void remove_item(Site site, size_t at)
{
    void *quantifier = member(site, site.field->quantifier_offset);
    if (is_repeated(site))
        memmove(item_at(site, at), item_at(site, at + 1),
                (--*(size_t *)quantifier - at) * item_size(site));
    else if (site.field->quantifier_offset)
        *(protobuf_c_boolean *)quantifier = false;
    else
        *(const void **)item_at(site, 0) = site.field->default_value;
}

static int64_t new_integer(Mutation *m, int64_t old)
{
    /* clang-format off */
    static const int64_t EDGES[] = {
        0, 0, 1, -1, 64, 127, 255, 256, 1000, 46341, 65536, 1 << 24, 1 << 30, MAX_ELEMENTS,
        -MAX_ELEMENTS, INT32_MAX, INT32_MIN, INT64_C(1) << 32, INT64_C(1) << 62, INT64_MAX, INT64_MIN,
    };
    /* clang-format on */
    switch (below(m, 4)) {
    case 0: return (int64_t)((uint64_t)old + below(m, 5) - 2);
    case 1: return (int64_t)below(m, 32) - 4;
    default: return ONE_OF(m, EDGES);
    }
}

static float new_float(Mutation *m)
{
    static const float EDGES[] = {0,     -0.0F, 1,     -1,     0.5F,     2,         1e-45F, 1e-9F,
                                  65536, 3e9F,  1e19F, -3e38F, INFINITY, -INFINITY, NAN};
    return ONE_OF(m, EDGES);
}

/* Sizes that agree must change together to get past the checks. */
static void replace_everywhere(Mutation *m, int64_t old, int64_t new)
{
    for (int i = 0; i < m->sites.count; i++) {
        Site site = m->sites.items[i];
        for (size_t j = 0; site.field->type == PROTOBUF_C_TYPE_INT64 && j < item_count(site); j++)
            if (*(int64_t *)item_at(site, j) == old)
                *(int64_t *)item_at(site, j) = new;
    }
}

static void retype_everywhere(Mutation *m, int32_t old, int32_t new)
{
    for (int i = 0; i < m->sites.count; i++) {
        Site site = m->sites.items[i];
        if (equal(site.field->name, "data_type") && *(int32_t *)item_at(site, 0) == old)
            *(int32_t *)item_at(site, 0) = new;
    }
}

/* Ranks must grow together too, and with them the attributes that have a number for each axis. */
static void add_axes_everywhere(Mutation *m, size_t count, int64_t extent)
{
    for (int i = 0; i < m->sites.count; i++) {
        Site site = m->sites.items[i];
        bool is_shape = equal(site.field->name, "dims"),
             is_list = equal(site.field->name, "integers");
        if (!(is_shape || is_list) || item_count(site) < (is_shape ? 2 : 1))
            continue;
        const char *name = is_list ? ((Onnx__Attribute *)site.message)->name : "";
        for (size_t j = 0; j < count * (equal(name, "pads") ? 2 : 1); j++) {
            int64_t number = equal(name, "perm") ? (int64_t)item_count(site)
                             : is_shape          ? extent
                                                 : 1;
            Onnx__Dimension *dimension = NEW(&m->ctx, Onnx__Dimension);
            onnx__dimension__init(dimension);
            dimension->has_extent = true;
            dimension->extent = number;
            bool is_declared = site.field->type == PROTOBUF_C_TYPE_MESSAGE;
            add_item(m, site, item_count(site), is_declared ? (void *)&dimension : &number);
        }
    }
}

static ProtobufCBinaryData new_bytes(Mutation *m, const void *old, size_t size)
{
    size_t room = size + 8;
    uint8_t *data = allocate(&m->ctx, room + 1);
    if (size)
        memcpy(data, old, size);
    size = LLVMFuzzerMutate(data, size, room);
    data[size] = '\0';
    return (ProtobufCBinaryData){size, data};
}

static const char *operator_name(Mutation *m)
{
    StringList names = {0};
    for (int i = 0; family_at(i); i++)
        for (int j = 0; j < family_at(i)->count; j++)
            PUSH(&m->ctx, names, family_at(i)->operators[j].name);
    return names.items[below(m, (size_t)names.count)];
}

/* An item of the site's type from a second copy, so that no message comes to hold itself. */
static const void *donated_item(Mutation *m, Site site)
{
    const void *item = NULL;
    size_t seen = 0;
    for (int i = 0; i < m->donor_sites.count; i++) {
        Site other = m->donor_sites.items[i];
        if (other.field->type == site.field->type && item_count(other) &&
            other.field->descriptor == site.field->descriptor && below(m, ++seen) == 0)
            item = item_at(other, below(m, item_count(other)));
    }
    return item;
}

static void change_item(Mutation *m, Site site, void *item)
{
    ProtobufCBinaryData *bytes = item;
    const char **string = item;
    bool is_everywhere = below(m, 2);
    switch (site.field->type) {
    case PROTOBUF_C_TYPE_INT32:
        if (is_everywhere)
            retype_everywhere(m, *(int32_t *)item, (int32_t)below(m, 28));
        else
            *(int32_t *)item = (int32_t)new_integer(m, *(int32_t *)item);
        return;
    case PROTOBUF_C_TYPE_FLOAT: *(float *)item = new_float(m); return;
    case PROTOBUF_C_TYPE_DOUBLE: *(double *)item = new_float(m); return;
    case PROTOBUF_C_TYPE_BYTES: *bytes = new_bytes(m, bytes->data, bytes->len); return;
    case PROTOBUF_C_TYPE_STRING:
        *string = equal(site.field->name, "op_type") ? operator_name(m)
                  : below(m, 2) ? (const char *)new_bytes(m, *string, strlen(*string)).data
                                : "";
        return;
    default:
        if (is_everywhere)
            replace_everywhere(m, *(int64_t *)item, new_integer(m, *(int64_t *)item));
        else
            *(int64_t *)item = new_integer(m, *(int64_t *)item);
    }
}

/* Numbers decide the most, and most fields are not set. */
static Site choose_site(Mutation *m, bool wants_message)
{
    for (int tries = 0;; tries++) {
        Site site = m->sites.items[below(m, (size_t)m->sites.count)];
        ProtobufCType type = site.field->type;
        size_t odds = type == PROTOBUF_C_TYPE_MESSAGE || type == PROTOBUF_C_TYPE_STRING ? 6 : 1;
        if (tries == 1000 || ((!wants_message || type == PROTOBUF_C_TYPE_MESSAGE) &&
                              below(m, odds * (item_count(site) ? 1 : 16)) == 0))
            return site;
    }
}

static void change_site(Mutation *m, Site site)
{
    size_t count = item_count(site), at = count ? below(m, count) : 0, choice = below(m, 8);
    bool is_name = site.field->type == PROTOBUF_C_TYPE_STRING;
    if (count && choice == 0) {
        remove_item(site, at);
    } else if (count && choice == 1 && is_repeated(site)) {
        add_item(m, site, at, item_at(site, at));
    } else if (count && choice > (is_name ? 4 : 2) && site.field->type != PROTOBUF_C_TYPE_MESSAGE) {
        change_item(m, site, item_at(site, at));
    } else {
        const void *item = donated_item(m, site);
        if (item && count && below(m, 2))
            remove_item(site, at);
        if (item)
            add_item(m, site, below(m, item_count(site) + 1), item);
    }
}

typedef struct Fitting {
    Context *ctx;
    Onnx__Tensor *tensor;
} Fitting;

/* Repeats or cuts a tensor's data to suit its type and shape. */
static void fit_data(void *data)
{
    enum { MOST_BYTES = 4096 };
    Context *ctx = ((Fitting *)data)->ctx;
    Onnx__Tensor *t = ((Fitting *)data)->tensor;
    DType dtype = dtype_from_onnx(ctx, t->data_type);
    size_t count = (size_t)dims_product(dims_from_onnx(ctx, t->dims, t->n_dims));
    size_t size = (size_t)dtype_bytes(dtype, (int64_t)count);
    size_t typed = dtype == DT_I64 ? t->n_int64_data : dtype == DT_F32 ? t->n_float_data : 0;
    if (size > MOST_BYTES || (t->raw_data.len ? t->raw_data.len == size : typed == count))
        return;
    Bytes old = t->n_int64_data   ? (Bytes){(uint8_t *)t->int64_data, 8 * t->n_int64_data}
                : t->n_float_data ? (Bytes){(uint8_t *)t->float_data, 4 * t->n_float_data}
                                  : (Bytes){t->raw_data.data, t->raw_data.len};
    uint8_t *bytes = allocate(ctx, size);
    for (size_t i = 0; old.size && i < size; i++)
        bytes[i] = old.data[i % old.size];
    /* In the typed fields, each element is a number to mutate. */
    t->int64_data = (int64_t *)bytes;
    t->n_int64_data = dtype == DT_I64 ? count : 0;
    t->float_data = (float *)bytes;
    t->n_float_data = dtype == DT_F32 ? count : 0;
    t->has_raw_data = dtype != DT_I64 && dtype != DT_F32;
    t->raw_data = (ProtobufCBinaryData){t->has_raw_data ? size : 0, bytes};
}

static void mutate(void *data)
{
    Mutation *m = data;
    Context *ctx = &m->ctx;
    ProtobufCMessage *message = unpack_message(ctx, m->type, m->original);
    ProtobufCMessage *donor = unpack_message(ctx, m->type, m->donor);
    if (!message || !donor)
        return;
    list_sites(ctx, message, &m->sites);
    list_sites(ctx, donor, &m->donor_sites);
    if (below(m, 16)) {
        change_site(m, choose_site(m, m->donor.data != m->original.data));
    } else {
        size_t count = 1 + below(m, MAX_RANK - 2);
        add_axes_everywhere(m, count, 1 + (int64_t)below(m, 2));
    }
    bool fits_data = below(m, 16);
    for (int i = 0; fits_data && i < m->sites.count; i++)
        if (m->sites.items[i].field == onnx__tensor__descriptor.fields)
            context_try(ctx, fit_data, &(Fitting){ctx, (Onnx__Tensor *)m->sites.items[i].message});
    uint8_t *packed = allocate(ctx, protobuf_c_message_get_packed_size(message));
    m->result = (Bytes){packed, protobuf_c_message_pack(message, packed)};
}

size_t cross_messages(const ProtobufCMessageDescriptor *type, Bytes message, Bytes donor,
                      uint8_t *out, size_t room, unsigned seed)
{
    Mutation m = {.seed = seed, .type = type, .original = message, .donor = donor};
    context_try(&m.ctx, mutate, &m);
    size_t size = m.result.size <= room ? m.result.size : 0;
    if (size)
        memcpy(out, m.result.data, size);
    context_free(&m.ctx);
    return size;
}

size_t mutate_message(const ProtobufCMessageDescriptor *type, uint8_t *data, size_t size,
                      size_t room, unsigned seed)
{
    enum { BYTES_ONCE_IN = 8 };
    Bytes message = {data, size};
    size_t changed =
        seed % BYTES_ONCE_IN ? cross_messages(type, message, message, data, room, seed) : 0;
    return changed ? changed : LLVMFuzzerMutate(data, size, room);
}
