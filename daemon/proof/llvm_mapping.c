#include "daemon/proof/llvm_mapping.h"

#include "daemon/bytes.h"

/* A name hash, a size, a structure hash and a hash of the file names, with no padding. */
#define RECORD_HEADER_SIZE 28u
#define GAP_BIT (UINT32_C(1) << 31)

/* The low two bits of an encoded counter. */
enum {
    TAG_ZERO,
    TAG_COUNTER,
    TAG_SUBTRACT,
    TAG_ADD
};
/* With TAG_ZERO, the next bit marks an expansion; without that, the rest is one of these. */
enum {
    KIND_CODE = 0,
    KIND_SKIPPED = 2,
    KIND_BRANCH = 4,
    KIND_DECISION = 5,
    KIND_CONDITION = 6
};

/* What a file leaves of a function that it does not use: one region, whose count is zero. */
static bool is_stub(const struct mapping_record *record)
{
    const uint8_t *at = record->bytes, *end = at + record->size;
    uint64_t files, name, expressions, regions, counter;
    return record->structure_hash == 0 && take_uleb(&at, end, &files) && files == 1 &&
           take_uleb(&at, end, &name) && take_uleb(&at, end, &expressions) && expressions == 0 &&
           take_uleb(&at, end, &regions) && regions == 1 && take_uleb(&at, end, &counter) &&
           counter == 0;
}

GArray *mapping_records(const uint8_t *section, size_t size)
{
    GArray *records = g_array_new(false, false, sizeof(struct mapping_record));
    for (size_t at = 0; at + RECORD_HEADER_SIZE <= size;) {
        struct mapping_record record = {
            .name_hash = load_le(section + at, 8),
            .size = (uint32_t)load_le(section + at + 8, 4),
            .structure_hash = load_le(section + at + 12, 8),
            .files_hash = load_le(section + at + 20, 8),
            .bytes = section + at + RECORD_HEADER_SIZE,
        };
        if (record.size > size - at - RECORD_HEADER_SIZE)
            break;
        if (!is_stub(&record))
            g_array_append_val(records, record);
        at = (at + RECORD_HEADER_SIZE + record.size + 7) & ~(size_t)7;
    }
    return records;
}

/* The record leaves an expression's operator to the references to it. */
struct expression {
    uint32_t operands[2];
    uint8_t tag; /* of the first reference; 0 before it */
    bool resolved;
    struct mapping_value value;
};

struct parser {
    const uint8_t *at, *end;
    bool failed;
    struct flow *flow;
    struct expression *expressions;
    uint32_t expression_count;
    GArray *unresolved; /* a stack of encoded references */
};

static uint32_t take(struct parser *parser)
{
    uint64_t value;
    parser->failed |= !take_uleb(&parser->at, parser->end, &value) || value > UINT32_MAX;
    return parser->failed ? 0 : (uint32_t)value;
}

/* The length of a list, whose items take a byte or more each. */
static uint32_t take_length(struct parser *parser)
{
    uint32_t length = take(parser);
    parser->failed |= length > (size_t)(parser->end - parser->at);
    return parser->failed ? 0 : length;
}

/* False if the reference is to an expression that must be resolved first; it is then stacked. */
static bool look_up(struct parser *parser, uint32_t reference, struct mapping_value *value)
{
    uint32_t tag = reference & 3, index = reference >> 2;
    *value = (struct mapping_value){FLOW_ZERO, FLOW_ZERO};
    if (tag == TAG_ZERO)
        return true;
    if (tag == TAG_COUNTER) {
        parser->failed |= index >= parser->flow->counter_count;
        value->plus = parser->failed ? FLOW_ZERO : FLOW_COUNTER(index);
        return true;
    }
    if (index >= parser->expression_count)
        return parser->failed = true;
    struct expression *expression = &parser->expressions[index];
    if (expression->tag) {
        /* One that is stacked but not resolved contains itself. */
        parser->failed |= expression->tag != tag || !expression->resolved;
        *value = expression->value;
        return true;
    }
    expression->tag = (uint8_t)tag;
    g_array_append_val(parser->unresolved, index);
    return false;
}

static struct mapping_value resolve(struct parser *parser, uint32_t reference)
{
    struct mapping_value value, left, right;
    look_up(parser, reference, &value);
    GArray *stack = parser->unresolved;
    while (stack->len && !parser->failed) {
        struct expression *top =
            &parser->expressions[g_array_index(stack, uint32_t, stack->len - 1)];
        if (!look_up(parser, top->operands[0], &left) || !look_up(parser, top->operands[1], &right))
            continue;
        bool subtract = top->tag == TAG_SUBTRACT;
        value.plus = flow_add(parser->flow, left.plus, subtract ? right.minus : right.plus);
        value.minus = flow_add(parser->flow, left.minus, subtract ? right.plus : right.minus);
        top->value = value;
        top->resolved = true;
        g_array_set_size(stack, stack->len - 1);
    }
    return value;
}

static void skip(struct parser *parser, uint32_t numbers)
{
    for (uint32_t i = 0; i < numbers; i++)
        take(parser);
}

/* Reads what precedes a region's source range. False for a region that has no count. */
static bool take_kind(struct parser *parser, struct mapping_region *region)
{
    uint32_t header = take(parser);
    if ((header & 3) != TAG_ZERO) {
        region->values[0] = resolve(parser, header);
        return true;
    }
    if (header & 4) {
        region->kind = MAPPING_EXPANSION;
        region->expanded_file = header >> 3;
        return true;
    }
    switch (header >> 3) {
    case KIND_CODE:
        return true;
    case KIND_BRANCH:
    case KIND_CONDITION:
        region->kind = MAPPING_BRANCH;
        region->values[0] = resolve(parser, take(parser));
        region->values[1] = resolve(parser, take(parser));
        skip(parser, header >> 3 == KIND_CONDITION ? 3 : 0);
        return true;
    case KIND_DECISION:
        skip(parser, 2);
        return false;
    default:
        parser->failed |= header >> 3 != KIND_SKIPPED;
        return false;
    }
}

static void take_regions(struct parser *parser, uint32_t file, struct mapping *mapping)
{
    uint32_t line = 0;
    for (uint32_t left = take_length(parser); left && !parser->failed; left--) {
        struct mapping_region region = {.kind = MAPPING_CODE, .file = file};
        bool counted = take_kind(parser, &region);
        line += take(parser);
        region.start = (uint64_t)line << 32 | take(parser);
        uint32_t last_line = line + take(parser), last_column = take(parser);
        region.end = (uint64_t)last_line << 32 | (last_column & ~GAP_BIT);
        if (last_column & GAP_BIT && region.kind == MAPPING_CODE)
            region.kind = MAPPING_GAP;
        parser->failed |= region.expanded_file >= mapping->file_count;
        if (counted)
            g_array_append_val(mapping->regions, region);
    }
}

bool mapping_parse(const struct mapping_record *record, struct flow *flow, struct mapping *mapping)
{
    g_autoptr(GArray) unresolved = g_array_new(false, false, sizeof(uint32_t));
    struct parser parser = {record->bytes, record->bytes + record->size, .flow = flow,
                            .unresolved = unresolved};
    mapping->file_count = take_length(&parser);
    skip(&parser, mapping->file_count);
    parser.expression_count = take_length(&parser);
    g_autofree struct expression *expressions = g_new0(struct expression, parser.expression_count);
    parser.expressions = expressions;
    for (uint32_t i = 0; i < parser.expression_count; i++) {
        expressions[i].operands[0] = take(&parser);
        expressions[i].operands[1] = take(&parser);
    }
    for (uint32_t file = 0; file < mapping->file_count; file++)
        take_regions(&parser, file, mapping);
    return !parser.failed;
}

bool mapping_start(const struct mapping_record *record, uint32_t *file, uint32_t *line)
{
    struct parser parser = {.at = record->bytes, .end = record->bytes + record->size};
    uint32_t file_count = take_length(&parser);
    *file = take(&parser);
    skip(&parser, MAX(file_count, 1) - 1);
    skip(&parser, 2 * take_length(&parser));
    skip(&parser, 2); /* the number of regions, and the first one's counter */
    *line = take(&parser);
    return !parser.failed;
}
