// Tests that each wrong call gets an error that names its cause, and does no harm.
#include "expect.h"

static void null_is_refused_where_it_has_no_meaning(void) {
    Scene s = open_scene(NULL, "1");
    molang_program *program = s.program, *programs[] = {s.program};
    const char *source = "1";
    float number = 1;
    REFUSED("`molang_engine`, but got NULL", molang_compile(NULL, "1", NULL, &program, &error));
    REFUSED("the source is NULL", molang_compile(s.engine, NULL, NULL, &program, &error));
    REFUSED("the result is NULL", molang_compile(s.engine, "1", NULL, NULL, &error));
    REFUSED("`molang_engine`", molang_compile_all(NULL, &source, 1, NULL, programs, NULL, &error));
    REFUSED("`sources` is NULL",
            molang_compile_all(s.engine, NULL, 1, NULL, programs, NULL, &error));
    REFUSED("`programs` is NULL",
            molang_compile_all(s.engine, &source, 1, NULL, NULL, NULL, &error));
    REFUSED("`molang_context`", molang_program_eval(s.program, NULL, NULL, &number, &error));
    REFUSED("`molang_program`", molang_program_eval(NULL, s.context, NULL, &number, &error));
    REFUSED("`molang_group`", molang_group_eval(NULL, s.context, NULL, &number, 1, &error));
    REFUSED("`molang_batch`", molang_batch_run(NULL, s.context, NULL, NULL, 0, 0, &error));
    REFUSED("`molang_options`", molang_options_dialect(NULL, MOLANG_DIALECT_BEDROCK, &error));
    REFUSED("`molang_builder`", molang_builder_limit(NULL, MOLANG_LIMIT_WORK, 1, &error));
    REFUSED("`molang_builder`", molang_builder_share_strings(NULL, s.engine, &error));
    REFUSED("`molang_result`", molang_result_set(NULL, molang_number(1), &error));
    REFUSED("the string is NULL",
            molang_context_set_value(s.context, slot(s, "v.a"), molang_string(NULL), &error));
    EXPECT(!program && !programs[0] && number == 0);
    EXPECT(molang_context_reset(NULL, NULL) == MOLANG_ERROR_USAGE);
    EXPECT(same(molang_error_message(NULL), "") && !molang_error_span(NULL, NULL, NULL));
    close_scene(s);
}

static void a_handle_of_the_wrong_type_is_refused(void) {
    Scene s = open_scene(NULL, "1");
    molang_program *program;
    float number;
    REFUSED("`molang_group`, but got another type",
            molang_group_eval((molang_group *)s.program, s.context, NULL, &number, 1, &error));
    REFUSED("`molang_context`", molang_context_reset((molang_context *)s.batch, &error));
    REFUSED("`molang_options`",
            molang_compile(s.engine, "1", (molang_options *)s.engine, &program, &error));
    EXPECT(molang_engine_free((molang_engine *)s.context) == MOLANG_ERROR_USAGE);
    EXPECT(eval(s, NULL) == 1);
    close_scene(s);
}

static void another_engines_context_or_slot_is_refused(void) {
    Scene s = open_scene(NULL, "v.a + 1"), other = open_scene(NULL, "v.a + 1");
    molang_value value;
    float number;
    const molang_column column = {
        MOLANG_ROLE_INPUT, MOLANG_ELEMENT_FLOAT, slot(other, "v.a"), &number};
    const char *words = "context belongs to another engine";
    REFUSED(words, molang_program_eval(s.program, other.context, NULL, &number, &error));
    REFUSED(words, molang_program_eval_value(s.program, other.context, NULL, &value, &error));
    REFUSED(words, molang_batch_run(s.batch, other.context, NULL, &column, 1, 1, &error));
    REFUSED("no slot of this engine", molang_context_set(s.context, column.key, 1, &error));
    REFUSED("no slot of this engine", run(s, &column, 1, 1));
    cell(s, molang_string("shield"));
    REFUSED("no cell",
            molang_engine_value(s.engine, cell(other, molang_string("bow")), &value, &error));
    EXPECT(eval(s, NULL) == 1 && eval(other, NULL) == 1);
    close_scene(s);
    close_scene(other);
}

static void text_that_is_not_utf8_is_refused(void) {
    Scene s = open_scene(NULL, "1");
    const char *latin1 = "v.caf\xE9", *words = "not UTF-8, from byte 5";
    molang_builder *builder = new_builder();
    molang_options *options;
    molang_program *program;
    molang_group *group;
    molang_slot found;
    molang_cell made;
    OK(molang_options_new(&options, &error));
    REFUSED(words, molang_compile(s.engine, latin1, NULL, &program, &error));
    REFUSED(words, molang_compile_group(s.engine, &latin1, 1, NULL, &group, &error));
    REFUSED(words, molang_engine_slot(s.engine, latin1, &found, &error));
    REFUSED(words, molang_engine_cell(s.engine, molang_resource(latin1), &made, &error));
    REFUSED(words, molang_builder_constant(builder, latin1, molang_number(1), &error));
    REFUSED(words, molang_options_array(options, "array.a", &latin1, 1, &error));
    OK(molang_options_free(options));
    OK(molang_builder_free(builder));
    close_scene(s);
}

static void count(void *user_data) { ++*(int *)user_data; }

static void answer_badly(const molang_call *call, molang_result *result) {
    (void)call;
    REFUSED("not UTF-8", molang_result_set(result, molang_string("\xFF"), &error));
}

static void a_refused_binding_releases_its_data_and_a_refused_answer_is_missing(void) {
    int released = 0;
    molang_builder *builder = new_builder();
    REFUSED("callback is NULL",
            molang_builder_function(builder, "q.a", NULL, &released, count, &error));
    REFUSED("NULL",
            molang_builder_pure_function(NULL, "q.a", answer_badly, &released, count, &error));
    REFUSED("4 is no `molang_hook`",
            molang_builder_hook(builder, (molang_hook)4, answer_badly, &released, count, &error));
    EXPECT(released == 3);
    OK(molang_builder_function(builder, "q.a", answer_badly, NULL, NULL, &error));
    Scene s = open_scene(builder, "q.a ?? 5");
    EXPECT(eval(s, NULL) == 5);
    close_scene(s);
}

static void a_number_outside_its_enum_is_refused(void) {
    Scene s = open_scene(NULL, "1");
    molang_builder *builder = new_builder();
    molang_options *options;
    OK(molang_options_new(&options, &error));
    REFUSED("3 is no `molang_dialect`", molang_options_dialect(options, (molang_dialect)3, &error));
    REFUSED("is no `molang_backend`", molang_options_backend(options, (molang_backend)-1, &error));
    REFUSED("9 is no `molang_limit`", molang_builder_limit(builder, (molang_limit)9, 1, &error));
    REFUSED("`molang_builder`", molang_builder_stored_bytes(NULL, 1, &error));
    molang_value value = {(molang_kind)7, 0, 0, NULL};
    REFUSED("7 is no `molang_kind`", molang_builder_constant(builder, "q.a", value, &error));
    value.kind = MOLANG_KIND_STRUCT;
    REFUSED("cannot carry", molang_builder_constant(builder, "q.a", value, &error));
    float out;
    const molang_column role = {(molang_role)4, MOLANG_ELEMENT_FLOAT, 0, &out};
    const molang_column element = {MOLANG_ROLE_OUTPUT, (molang_element)2, 0, &out};
    REFUSED("column 0: 4 is no `molang_role`", run(s, &role, 1, 1));
    REFUSED("column 0: 2 is no `molang_element`", run(s, &element, 1, 1));
    OK(molang_options_free(options));
    OK(molang_builder_free(builder));
    close_scene(s);
}

static void a_slot_that_was_never_given_is_refused(void) {
    Scene s = open_scene(NULL, "v.a");
    const molang_slot first = slot(s, "this"), last = slot(s, "v.last");
    const molang_slot forged[] = {0, first - 1, first - 3, last + 1, last + 100000, UINT64_MAX};
    for (size_t i = 0; i < sizeof forged / sizeof *forged; i++) {
        const char *name;
        molang_value value;
        float number;
        const molang_column column = {
            MOLANG_ROLE_VARIABLE, MOLANG_ELEMENT_FLOAT, forged[i], &number};
        REFUSED("no slot", molang_context_set(s.context, forged[i], 1, &error));
        REFUSED("no slot", molang_context_get(s.context, forged[i], &number, &error));
        REFUSED("no slot",
                molang_context_set_value(s.context, forged[i], molang_entity(1), &error));
        REFUSED("no slot", molang_context_get_value(s.context, forged[i], &value, &error));
        REFUSED("no slot", molang_context_set_public(s.context, forged[i], true, &error));
        REFUSED("no slot", molang_engine_name(s.engine, forged[i], &name, &error));
        REFUSED("no slot", run(s, &column, 1, 1));
    }
    close_scene(s);
}

static void a_cell_that_was_never_given_is_refused(void) {
    Scene s = open_scene(NULL, "v.a");
    const molang_value missing = {MOLANG_KIND_MISSING, 0, 0, NULL};
    const molang_cell last = cell(s, molang_string("last")), unset = cell(s, missing);
    const molang_cell forged[] = {last + 1,   unset + 1,  0x7F800000, 0xFF800000, 0x7FBFFFFF,
                                  0x7FFFFFFF, 0xFFC00001, 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF};
    molang_cell cells[] = {last, unset};
    const molang_column column = {MOLANG_ROLE_INPUT, MOLANG_ELEMENT_CELL, slot(s, "v.a"), cells};
    const uint32_t row = 1;
    OK(run(s, &column, 1, 2));
    for (size_t i = 0; i < sizeof forged / sizeof *forged; i++) {
        molang_value value;
        cells[1] = forged[i];
        REFUSED("no cell", molang_engine_value(s.engine, forged[i], &value, &error));
        REFUSED("in row 1 is no cell", run(s, &column, 1, 2));
        REFUSED("in row 1 is no cell",
                molang_batch_run_only(s.batch, s.context, NULL, &column, 1, 2, &row, 1, &error));
    }
    close_scene(s);
}

static void wrong_columns_and_rows_are_refused_before_anything_is_written(void) {
    Scene s = open_scene(NULL, "v.a + v.b + 1");
    float data[8] = {0};
    uint32_t list[] = {1, 0, 4, 0};
    molang_column columns[] = {
        {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, data + 3},
        {MOLANG_ROLE_INPUT, MOLANG_ELEMENT_FLOAT, slot(s, "v.a"), data},
        {MOLANG_ROLE_INPUT, MOLANG_ELEMENT_FLOAT, slot(s, "v.b"), data},
    };
    REFUSED("columns 0 and 1 overlap", run(s, columns, 2, 4));
    REFUSED("longer than any array", run(s, columns, 3, SIZE_MAX));
    columns[0].data = NULL;
    REFUSED("column 0: its data is NULL", run(s, columns, 3, 4));
    columns[0].data = (char *)data + 1;
    REFUSED("not aligned", run(s, columns, 1, 4));
    columns[0].data = list;
    REFUSED("overlaps the list",
            molang_batch_run_only(s.batch, s.context, NULL, columns, 3, 4, list, 1, &error));
    columns[0].data = data + 4;
    REFUSED("increasing",
            molang_batch_run_only(s.batch, s.context, NULL, columns, 3, 4, list, 2, &error));
    REFUSED("row 4",
            molang_batch_run_only(s.batch, s.context, NULL, columns, 3, 4, list + 1, 2, &error));
    columns[0].key = 1;
    REFUSED("output 1", run(s, columns, 3, 4));
    EXPECT(data[3] == 0 && data[4] == 0);

    // Inputs may share an array, and any column may start where another ends.
    columns[0].key = 0;
    OK(run(s, columns, 3, 4));
    EXPECT(data[3] == 0 && data[4] == 1 && data[7] == 1);
    close_scene(s);
}

// Tries all that is running, and then evaluates on a context that is not.
static void reenter(const molang_call *call, molang_result *result) {
    Scene *s = (Scene *)call->state;
    if (!s) {
        OK(molang_result_set(result, molang_number(5), &error));
        return;
    }
    const char *words = "`molang_context` that is running";
    float number;
    REFUSED(words, molang_program_eval(s->program, s->context, NULL, &number, &error));
    REFUSED(words, molang_context_set(s->context, slot(*s, "v.new"), 1, &error));
    REFUSED(words, molang_result_set_public(result, s->context, "v.new", &error));
    EXPECT(molang_context_free(s->context) == MOLANG_ERROR_USAGE);

    Scene inner = *s;
    OK(molang_context_new(s->engine, &inner.context, &error));
    if (call->row == 1) {
        REFUSED("`molang_batch` that is running", run(inner, NULL, 0, 1));
        EXPECT(molang_batch_free(s->batch) == MOLANG_ERROR_USAGE);
    }
    OK(molang_result_set(result, molang_number(eval(inner, NULL) + 1), &error));
    EXPECT(same(call->arguments[0].text, "kept"));
    OK(molang_context_free(inner.context));
}

static void a_callback_cannot_use_what_is_running(void) {
    molang_builder *builder = new_builder();
    OK(molang_builder_function(builder, "q.reenter", reenter, NULL, NULL, &error));
    Scene s = open_scene(builder, "q.reenter('kept')");
    float out[2];
    const molang_column output = {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, out};
    OK(molang_batch_run(s.batch, s.context, &s, &output, 1, 2, &error));
    EXPECT(out[0] == 6 && out[1] == 6 && eval(s, &s) == 6);
    close_scene(s);
}

int main(void) {
    null_is_refused_where_it_has_no_meaning();
    a_handle_of_the_wrong_type_is_refused();
    another_engines_context_or_slot_is_refused();
    text_that_is_not_utf8_is_refused();
    a_refused_binding_releases_its_data_and_a_refused_answer_is_missing();
    a_number_outside_its_enum_is_refused();
    a_slot_that_was_never_given_is_refused();
    a_cell_that_was_never_given_is_refused();
    wrong_columns_and_rows_are_refused_before_anything_is_written();
    a_callback_cannot_use_what_is_running();
    return EXIT_SUCCESS;
}
