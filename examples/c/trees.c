// Tests whole structs and arrays, and `const` columns.
#include "expect.h"

static molang_tree leaf(const char *name, molang_value value) {
    const molang_tree tree = {name, value, NULL, 0};
    return tree;
}

static void a_context_takes_and_lists_structs_and_arrays(void) {
    Scene s = open_scene(NULL, "v.copy = v.nest; v.first = array.eggs[0]; return v.copy;");
    const molang_tree eggs[] = {leaf(NULL, molang_string("blue")), leaf(NULL, molang_entity(7))};
    const molang_tree place[] = {leaf("Y", molang_number(2)), leaf("x", molang_number(1))};
    const molang_tree members[] = {molang_struct("place", place, 2), molang_array("eggs", eggs, 2)};
    const molang_tree nest = molang_struct(NULL, members, 2), *tree, *all;
    OK(molang_context_set_tree(s.context, slot(s, "v.nest"), &nest, &error));
    OK(molang_context_set_tree(s.context, slot(s, "array.eggs"), &members[1], &error));

    OK(molang_program_eval_tree(s.program, s.context, NULL, &tree, &error));
    EXPECT(tree->value.kind == MOLANG_KIND_STRUCT && !tree->name && tree->child_count == 2);
    const molang_tree array = tree->children[0], *y = &tree->children[1].children[1];
    EXPECT(same(array.name, "eggs") && array.value.kind == MOLANG_KIND_ARRAY &&
           !array.children->name);
    EXPECT(same(array.children[0].value.text, "blue") && array.children[1].value.entity == 7);
    EXPECT(same(y->name, "y") && y->value.number == 2 && !y->children && y->child_count == 0);

    // What the library lends can be given back.
    OK(molang_context_set_tree(s.context, slot(s, "q.place"), &tree->children[1], &error));
    size_t count;
    OK(molang_context_variables(s.context, &all, &count, &error));
    OK(molang_context_get_tree(s.context, slot(s, "q.place.x"), &tree, &error));
    EXPECT(tree->value.number == 1 && count == 5);
    EXPECT(same(all[0].name, "array.eggs") && all[0].child_count == 2);
    EXPECT(same(all[1].name, "query.place") && all[1].children[1].value.number == 2);
    EXPECT(same(all[3].name, "variable.first") && same(all[3].value.text, "blue"));

    OK(molang_context_reset(s.context, &error));
    OK(molang_context_variables(s.context, &all, &count, &error));
    EXPECT(!all && count == 0);
    close_scene(s);
}

// query.box(size, extra) gives {max: {y: size.tall + extra}}.
static void box(const molang_call *call, molang_result *result) {
    const molang_tree *size, *extra, *beyond;
    OK(molang_arguments_tree(call->whole_arguments, 0, 0, &size, &error));
    OK(molang_arguments_tree(call->whole_arguments, 1, 0, &extra, &error));
    OK(molang_arguments_tree(call->whole_arguments, 0, 1, &beyond, &error));
    EXPECT(size->child_count == 1 && beyond->value.kind == MOLANG_KIND_MISSING);
    const molang_tree y =
        leaf("y", molang_number(size->children->value.number + extra->value.number));
    const molang_tree max = molang_struct("max", &y, 1), whole = molang_struct(NULL, &max, 1);
    OK(molang_result_set_tree(result, &whole, &error));
}

static void a_callback_takes_and_gives_structs(void) {
    const molang_tree tall = leaf("tall", molang_number(10)), size = molang_struct(NULL, &tall, 1);
    molang_builder *builder = new_builder();
    OK(molang_builder_constant_tree(builder, "q.size", &size, &error));
    OK(molang_builder_function(builder, "q.box", box, NULL, NULL, &error));
    Scene s = open_scene(builder, "v.box = q.box(q.size, v.extra); return v.box.max.y;");
    EXPECT(eval(s, NULL) == 10);
    close_scene(s);
}

// query.corner(x) gives {max: {y: 2 * x}}.
static void corner(const molang_call *call, molang_result *result) {
    const molang_tree y = leaf("y", molang_number(2 * call->arguments[0].number));
    const molang_tree max = molang_struct("max", &y, 1), whole = molang_struct(NULL, &max, 1);
    OK(molang_result_set_tree(result, &whole, &error));
}

static void a_struct_from_a_callback_stays_in_columns(void) {
    molang_builder *builder = new_builder();
    OK(molang_builder_function(builder, "q.corner", corner, NULL, NULL, &error));
    Scene s = open_scene(builder, "t.box = q.corner(v.x); return t.box.max.y;");
    static const float xs[] = {1, 2, 3};
    float ys[3];
    const molang_column columns[] = {
        molang_input_column(MOLANG_ELEMENT_FLOAT, slot(s, "v.x"), xs),
        {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, ys},
    };
    const molang_report *report;
    OK(run(s, columns, 2, 3));
    OK(molang_batch_report(s.batch, &report, &error));
    EXPECT(ys[0] == 2 && ys[2] == 6 && !report->fallback);
    close_scene(s);
}

static void const_fields_are_columns_at_every_width(void) {
    static const struct { float x, old; } rows[] = {{1, 10}, {2, 20}, {3, 30}};
    Scene s = open_scene(NULL, "0");
    molang_options *options;
    OK(molang_options_new(&options, &error));
    for (uint32_t bits = 128; bits <= 512; bits *= 2) {
        const char *source = "this + v.x";
        molang_group *group;
        molang_batch *batch;
        OK(molang_options_max_vector_bits(options, bits, &error));
        OK(molang_compile_group(s.engine, &source, 1, options, &group, &error));
        OK(molang_group_batch(group, &batch, &error));
        float sums[3];
        const molang_strided_column columns[] = {
            molang_strided(molang_input_column(MOLANG_ELEMENT_FLOAT, slot(s, "v.x"), &rows->x),
                           sizeof *rows),
            molang_strided(molang_this_column(MOLANG_ELEMENT_FLOAT, 0, &rows->old), sizeof *rows),
            {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, sums, 0},
        };
        const molang_run all = {columns, 3, 3, false, NULL, 0, NULL, NULL};
        OK(molang_batch_run_with(batch, s.context, &all, &error));
        EXPECT(sums[0] == 11 && sums[1] == 22 && sums[2] == 33);
        OK(molang_batch_free(batch));
        OK(molang_group_free(group));
    }
    OK(molang_options_free(options));
    close_scene(s);
}

static molang_backend direct_backend(molang_backend wanted) {
    Scene s = open_scene(NULL, "0");
    const molang_slot field = slot(s, "v.x");
    molang_options *options;
    molang_direct *direct;
    molang_backend backend;
    OK(molang_options_new(&options, &error));
    OK(molang_options_backend(options, wanted, &error));
    compile(&s, "v.x * 2", options);
    OK(molang_program_direct(s.program, &field, 1, &direct, &error));
    OK(molang_direct_backend(direct, &backend, &error));
    OK(molang_direct_free(direct));
    OK(molang_options_free(options));
    close_scene(s);
    return backend;
}

static void a_direct_call_tells_its_back_end(void) {
    EXPECT(direct_backend(MOLANG_BACKEND_JIT) == MOLANG_BACKEND_JIT);
    EXPECT(direct_backend(MOLANG_BACKEND_INTERPRETER) == MOLANG_BACKEND_INTERPRETER);
}

static void a_bad_tree_is_refused(const char *words, const molang_tree *tree, Scene s,
                                  molang_result *result) {
    molang_builder *builder = new_builder();
    REFUSED(words, molang_context_set_tree(s.context, slot(s, "v.a"), tree, &error));
    REFUSED(words, molang_builder_constant_tree(builder, "q.a", tree, &error));
    REFUSED(words, molang_result_set_tree(result, tree, &error));
    OK(molang_builder_free(builder));
}

static void context_calls_fail(const char *words, Scene s, molang_context *context) {
    const molang_tree one = leaf(NULL, molang_number(1)), *tree;
    size_t count;
    REFUSED(words, molang_context_set_tree(context, slot(s, "v.a"), &one, &error));
    REFUSED(words, molang_context_get_tree(context, slot(s, "v.a"), &tree, &error));
    REFUSED(words, molang_context_variables(context, &tree, &count, &error));
    REFUSED(words, molang_program_eval_tree(s.program, context, NULL, &tree, &error));
}

static void meddle(const molang_call *call, molang_result *result) {
    Scene s = *(Scene *)call->state;
    context_calls_fail("that is running", s, s.context);

    molang_tree children[] = {leaf("a", molang_number(1)), leaf(NULL, molang_number(2))};
    molang_tree whole = molang_struct("whole", children, 2);
    a_bad_tree_is_refused("`tree` is NULL", NULL, s, result);
    a_bad_tree_is_refused("child 1: its name is NULL", &whole, s, result);
    children[1].name = "\xFF";
    a_bad_tree_is_refused("child 1: its name is not UTF-8", &whole, s, result);
    children[1] = molang_array("b", NULL, 1);
    a_bad_tree_is_refused("child 1: `children` is NULL", &whole, s, result);
    children[1].value.kind = (molang_kind)7;
    a_bad_tree_is_refused("child 1: 7 is no `molang_kind`", &whole, s, result);
    children[1] = whole;
    a_bad_tree_is_refused("more than 256 levels deep", &whole, s, result);
    OK(molang_result_set(result, molang_number(1), &error));
}

static void misuse_is_refused(void) {
    molang_builder *builder = new_builder();
    OK(molang_builder_function(builder, "q.meddle", meddle, NULL, NULL, &error));
    OK(molang_builder_limit(builder, MOLANG_LIMIT_STRUCT_DEPTH, 1, &error));
    Scene s = open_scene(builder, "q.meddle(v.a)"), other = open_scene(NULL, "0");
    EXPECT(eval(s, &s) == 1);
    context_calls_fail("but got NULL", s, NULL);
    context_calls_fail("but got another type", s, (molang_context *)s.batch);
    const molang_tree one = leaf("a", molang_number(1)), inner = molang_struct("b", &one, 1);
    const molang_tree outer = molang_struct(NULL, &inner, 1), *tree;
    molang_backend backend;
    FAILS(MOLANG_ERROR_LIMIT, "`struct_depth`",
          molang_context_set_tree(s.context, slot(s, "v.a"), &outer, &error));
    REFUSED("no slot", molang_context_set_tree(s.context, slot(other, "v.a"), &one, &error));
    REFUSED("no slot", molang_context_get_tree(s.context, 0, &tree, &error));
    REFUSED("another engine",
            molang_program_eval_tree(s.program, other.context, &s, &tree, &error));
    REFUSED("`molang_program`", molang_program_eval_tree(NULL, s.context, NULL, &tree, &error));
    REFUSED("`molang_arguments`", molang_arguments_tree(NULL, 0, 0, &tree, &error));
    REFUSED("`molang_result`", molang_result_set_tree(NULL, &one, &error));
    REFUSED("`molang_builder`", molang_builder_constant_tree(NULL, "q.a", &one, &error));
    REFUSED("`molang_options`", molang_options_max_vector_bits(NULL, 128, &error));
    REFUSED("`molang_direct`", molang_direct_backend(NULL, &backend, &error));
    const molang_column empty = molang_input_column(MOLANG_ELEMENT_FLOAT, slot(s, "v.a"), NULL);
    const molang_column odd = molang_this_column((molang_element)2, 0, &one.value.number);
    REFUSED("column 0: its data is NULL", run(s, &empty, 1, 1));
    REFUSED("column 0: 2 is no `molang_element`", run(s, &odd, 1, 1));
    close_scene(other);
    close_scene(s);
}

int main(void) {
    a_context_takes_and_lists_structs_and_arrays();
    a_callback_takes_and_gives_structs();
    a_struct_from_a_callback_stays_in_columns();
    const_fields_are_columns_at_every_width();
    a_direct_call_tells_its_back_end();
    misuse_is_refused();
    return EXIT_SUCCESS;
}
