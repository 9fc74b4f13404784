// Tests that each part of the C API does what molang.h says.
#include <pthread.h>

#include "expect.h"

static void options_choose_the_rules_the_back_end_and_the_arrays(void) {
    Scene s = open_scene(NULL, "math.sign(0) + (1 ? 0 : 1 ? 7 : 8)");
    EXPECT(eval(s, NULL) == 0);
    molang_options *options;
    OK(molang_options_new(&options, &error));
    OK(molang_options_dialect(options, MOLANG_DIALECT_BEDROCK, &error));
    OK(molang_options_engine_version(options, 1, 16, 0, &error));
    compile(&s, "math.sign(0) + (1 ? 0 : 1 ? 7 : 8)", options);
    EXPECT(eval(s, NULL) == 9);

    const char *skins[] = {"Texture.Plain", "Texture.Gold"}, *faulty[] = {"q.a + 1"};
    OK(molang_options_array(options, "Array.skins", skins, 2, &error));
    FAILS(MOLANG_ERROR_SYNTAX, "q.a + 1",
          molang_options_array(options, "Array.skins", faulty, 1, &error));
    OK(molang_options_backend(options, MOLANG_BACKEND_INTERPRETER, &error));
    compile(&s, "Array.skins[q.variant + 1]", options);
    molang_value skin;
    OK(molang_program_eval_value(s.program, s.context, NULL, &skin, &error));
    EXPECT(skin.kind == MOLANG_KIND_RESOURCE && same(skin.text, "texture.gold"));
    const molang_info *info;
    OK(molang_program_info(s.program, &info, &error));
    EXPECT(info->backend == MOLANG_BACKEND_INTERPRETER && strstr(info->fallback, "options"));
    OK(molang_options_free(options));
    close_scene(s);
}

static void a_context_keeps_values_of_each_kind_and_outlives_its_engine(void) {
    Scene s = open_scene(NULL, "v.pos.x = 3; return v.name == 'Zo\xC3\xAB';");
    molang_slot name = slot(s, "v.name"), pos = slot(s, "v.pos"), x = slot(s, "v.pos.x");
    molang_slot late = slot(s, "v.late");
    OK(molang_engine_free(s.engine));
    s.engine = NULL;
    OK(molang_context_set_value(s.context, name, molang_string("Zo\xC3\xAB"), &error));
    OK(molang_context_set_value(s.context, late, molang_entity(UINT64_MAX), &error));
    EXPECT(eval(s, NULL) == 1);

    molang_context *copy;
    molang_value value;
    float number;
    OK(molang_context_clone(s.context, &copy, &error));
    OK(molang_context_reset(s.context, &error));
    OK(molang_context_get_value(s.context, name, &value, &error));
    EXPECT(value.kind == MOLANG_KIND_MISSING);
    OK(molang_context_get_value(copy, name, &value, &error));
    EXPECT(value.kind == MOLANG_KIND_STRING && same(value.text, "Zo\xC3\xAB"));
    OK(molang_context_get_value(copy, late, &value, &error));
    EXPECT(value.kind == MOLANG_KIND_ENTITY && value.entity == UINT64_MAX);
    OK(molang_context_get_value(copy, pos, &value, &error));
    EXPECT(value.kind == MOLANG_KIND_STRUCT);
    OK(molang_context_get(copy, x, &number, &error));
    EXPECT(number == 3);
    OK(molang_context_free(copy));
    close_scene(s);
}

static void compile_all_gives_each_source_a_program_or_an_error(void) {
    Scene s = open_scene(NULL, "0");
    const char *sources[] = {"2 + 3", "1 + )", "'\xFF'", NULL};
    molang_program *programs[4];
    molang_error *errors[4];
    size_t index, start, end;
    FAILS(MOLANG_ERROR_SYNTAX, "1 + )",
          molang_compile_all(s.engine, sources, 4, NULL, programs, errors, &error));
    EXPECT(molang_error_span(errors[1], &start, &end) && start == 4 && end == 5);
    EXPECT(same(molang_error_message(errors[2]), "source 2 is not UTF-8, from byte 1"));
    for (size_t i = 1; i < 4; i++) {
        EXPECT(!programs[i] && molang_error_index(errors[i], &index) && index == i);
        OK(molang_error_free(errors[i]));
    }
    OK(molang_program_free(s.program));
    s.program = programs[0];
    EXPECT(!errors[0] && eval(s, NULL) == 5);
    close_scene(s);
}

static void a_group_takes_this_and_tells_what_it_uses(void) {
    Scene s = open_scene(NULL, "0");
    const char *channels[] = {"v.swing = q.Speed + 80", "this - v.swing", "1 +"};
    molang_group *group;
    size_t index;
    EXPECT(molang_compile_group(s.engine, channels, 3, NULL, &group, &error) != MOLANG_OK);
    EXPECT(molang_error_index(error, &index) && index == 2);
    EXPECT(took_error(MOLANG_ERROR_SYNTAX, "1 +"));

    float pose[] = {0, 5};
    OK(molang_compile_group(s.engine, channels, 2, NULL, &group, &error));
    OK(molang_group_eval(group, s.context, NULL, pose, 2, &error));
    EXPECT(pose[0] == 80 && pose[1] == -75);
    REFUSED("2 outputs", molang_group_eval(group, s.context, NULL, pose, 1, &error));

    const molang_info *info;
    const char *name;
    OK(molang_group_info(group, &info, &error));
    OK(molang_engine_name(s.engine, info->reads[0], &name, &error));
    EXPECT(same(name, "query.speed") && info->output_count == 2 && !info->is_constant);
    EXPECT(info->write_count == 1 && info->writes[0] == slot(s, "v.swing"));
    EXPECT(info->backend == MOLANG_BACKEND_JIT && !info->fallback);
    OK(molang_group_free(group));
    close_scene(s);
}

static void join(const molang_call *call, molang_result *result) {
    char text[64];
    snprintf(text, sizeof text, "%s%s%s", call->arguments[0].text, (const char *)call->state,
             call->arguments[1].text);
    OK(molang_result_set(result, molang_string(text), &error));
}

static void twice(const molang_call *call, molang_result *result) {
    OK(molang_result_set(result, molang_number(call->arguments[0].number * 2), &error));
}

static void count(void *user_data) { ++*(int *)user_data; }

static void add_to_user_data(const molang_call *call, molang_result *result) {
    (void)result;
    *(float *)call->user_data += call->arguments[0].number;
}

static void callbacks_get_their_data_which_is_released_with_its_last_user(void) {
    int released = 0;
    float logged = 0;
    char dash[] = "-";
    molang_builder *builder = new_builder();
    OK(molang_builder_function(builder, "q.join", join, &released, count, &error));
    OK(molang_builder_pure_function(builder, "my.twice", twice, &released, count, &error));
    OK(molang_builder_constant(builder, "my.ten", molang_number(10), &error));
    OK(molang_builder_hook(builder, MOLANG_HOOK_LOG, add_to_user_data, &logged, NULL, &error));
    Scene s = open_scene(builder, "my.twice(my.ten)");
    const molang_info *info;
    OK(molang_program_info(s.program, &info, &error));
    EXPECT(info->is_constant && eval(s, NULL) == 20);

    compile(&s, "q.log(my.twice(q.unset + 3.5)); return q.join('a', 'bc') == 'a-bc';", NULL);
    OK(molang_engine_free(s.engine));
    s.engine = NULL;
    EXPECT(eval(s, dash) == 1 && logged == 7 && released == 0);
    close_scene(s);
    EXPECT(released == 2);
}

static void is_alive(const molang_call *call, molang_result *result) {
    OK(molang_result_set(result, molang_number(call->entity == 7), &error));
}

static void read_variable(const molang_call *call, molang_result *result) {
    OK(molang_result_set_public(result, (molang_context *)call->state, call->name, &error));
}

static void ask(const molang_call *call, molang_result *result) {
    EXPECT(call->entity == 7 && same(call->name, "query.position") && call->argument_count == 1);
    twice(call, result);
}

static void an_arrow_reaches_an_entity_of_another_engine(void) {
    Scene owner = open_scene(NULL, "v.aim.x = 100; v.secret = 1000;");
    eval(owner, NULL);
    OK(molang_context_set_public(owner.context, slot(owner, "v.aim"), true, &error));
    molang_builder *builder = new_builder();
    OK(molang_builder_hook(builder, MOLANG_HOOK_ENTITY_IS_ALIVE, is_alive, NULL, NULL, &error));
    OK(molang_builder_hook(builder, MOLANG_HOOK_ENTITY_VARIABLE, read_variable, NULL, NULL,
                           &error));
    OK(molang_builder_hook(builder, MOLANG_HOOK_ENTITY_QUERY, ask, NULL, NULL, &error));
    Scene s = open_scene(builder, "c.owner->v.aim.x + c.owner->v.secret + c.owner->q.position(2)");
    OK(molang_context_set_value(s.context, slot(s, "c.owner"), molang_entity(7), &error));
    EXPECT(eval(s, owner.context) == 104);
    OK(molang_context_set_value(s.context, slot(s, "c.owner"), molang_entity(8), &error));
    EXPECT(eval(s, owner.context) == 0);
    close_scene(s);
    close_scene(owner);
}

static void nearby(const molang_call *call, molang_result *result) {
    const molang_value entities[] = {molang_entity(7), molang_entity(8), molang_entity(7)};
    (void)call;
    OK(molang_result_set_array(result, entities, 3, &error));
}

static void arrays_come_from_a_context_or_a_callback(void) {
    molang_builder *builder = new_builder();
    OK(molang_builder_hook(builder, MOLANG_HOOK_ENTITY_IS_ALIVE, is_alive, NULL, NULL, &error));
    OK(molang_builder_function(builder, "q.nearby", nearby, NULL, NULL, &error));
    Scene s = open_scene(builder, "for_each(t.e, q.nearby, { t.n = t.n + 1; }); return t.n;");
    EXPECT(eval(s, NULL) == 2);

    compile(&s, "array.mixed[3] + (array.mixed[0] == 'a')", NULL);
    const molang_slot mixed = slot(s, "array.mixed");
    const molang_value good[] = {molang_string("a"), molang_number(20)};
    const molang_value bad[] = {molang_number(1), molang_string(NULL)};
    OK(molang_context_set_array(s.context, mixed, good, 2, &error));
    REFUSED("element 1: the string is NULL",
            molang_context_set_array(s.context, mixed, bad, 2, &error));
    REFUSED("`elements` is NULL", molang_context_set_array(s.context, mixed, NULL, 1, &error));
    EXPECT(eval(s, NULL) == 21);
    OK(molang_context_set_array(s.context, mixed, NULL, 0, &error));
    EXPECT(eval(s, NULL) == 0);
    close_scene(s);
}

static void a_group_batch_takes_this_from_its_output_or_a_column_of_its_own(void) {
    Scene s = open_scene(NULL, "0");
    const char *channels[] = {"this + 1", "this * 2"};
    molang_group *group;
    OK(molang_compile_group(s.engine, channels, 2, NULL, &group, &error));
    OK(molang_batch_free(s.batch));
    OK(molang_group_batch(group, &s.batch, &error));
    float first[] = {1, 2}, second[] = {100, 100}, old[] = {3, 4};
    const molang_column columns[] = {
        {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, first},
        {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 1, second},
        {MOLANG_ROLE_THIS, MOLANG_ELEMENT_FLOAT, 1, old},
    };
    OK(run(s, columns, 3, 2));
    EXPECT(first[0] == 2 && first[1] == 3 && second[0] == 6 && second[1] == 8 && old[1] == 4);
    OK(molang_group_free(group));
    close_scene(s);
}

static void a_batch_runs_listed_rows_of_floats_and_cells(void) {
    Scene s = open_scene(NULL, "v.age = v.age + q.step; return v.mood == 'calm' ? v.word : 5;");
    OK(molang_context_set(s.context, slot(s, "q.step"), 0.5f, &error));
    OK(molang_context_set_value(s.context, slot(s, "v.word"), molang_string("moo"), &error));
    float ages[] = {1, 2, 3};
    molang_cell moods[] = {cell(s, molang_string("calm")), UINT32_MAX, cell(s, molang_string(""))};
    molang_cell out[] = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
    const molang_column columns[] = {
        {MOLANG_ROLE_VARIABLE, MOLANG_ELEMENT_FLOAT, slot(s, "v.age"), ages},
        {MOLANG_ROLE_INPUT, MOLANG_ELEMENT_CELL, slot(s, "v.mood"), moods},
        {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_CELL, 0, out},
    };
    const uint32_t list[] = {0, 2};
    OK(molang_batch_set_parallel(s.batch, false, &error));
    OK(molang_batch_run_only(s.batch, s.context, NULL, columns, 3, 3, list, 2, &error));
    OK(molang_batch_run_only(s.batch, s.context, NULL, columns, 3, 3, NULL, 0, &error));
    EXPECT(ages[0] == 1.5f && ages[1] == 2 && ages[2] == 3.5f);
    EXPECT(out[1] == UINT32_MAX && out[2] == cell(s, molang_number(5)));
    molang_value word;
    const molang_report *report;
    OK(molang_engine_value(s.engine, out[0], &word, &error));
    OK(molang_batch_report(s.batch, &report, &error));
    EXPECT(same(word.text, "moo") && !report->fallback && report->stopped_count == 0);
    close_scene(s);
}

static void a_row_draws_what_a_context_with_its_seed_and_row_does(void) {
    Scene s = open_scene(NULL, "math.random(0, 1)");
    float first[2], second[2];
    molang_column output = {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, first};
    OK(molang_context_seed(s.context, 42, 0, &error));
    OK(run(s, &output, 1, 2));
    output.data = second;
    OK(run(s, &output, 1, 2));
    OK(molang_context_seed(s.context, 42, 1, &error));
    EXPECT(eval(s, NULL) == first[1] && eval(s, NULL) == second[1] && first[1] != second[1]);
    close_scene(s);
}

static void laps(const molang_call *call, molang_result *result) {
    OK(molang_result_set(result, molang_number(call->row == 1 ? 1000 : 2), &error));
}

static void a_limit_stops_only_the_rows_that_hit_it(void) {
    molang_builder *builder = new_builder();
    OK(molang_builder_limit(builder, MOLANG_LIMIT_WORK, 500, &error));
    OK(molang_builder_function(builder, "q.laps", laps, NULL, NULL, &error));
    Scene s = open_scene(builder, "t.n = 0; loop(q.laps, { t.n = t.n + 1; }); return t.n;");
    float out[3], number = 1;
    const molang_column output = {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, out};
    const molang_report *report;
    FAILS(MOLANG_ERROR_BUDGET, "work", run(s, &output, 1, 3));
    OK(molang_batch_report(s.batch, &report, &error));
    EXPECT(out[0] == 2 && out[1] == 0 && out[2] == 2 && report->fallback);
    EXPECT(report->stopped_count == 1 && report->stopped_rows[0] == 1);
    REFUSED("NULL", run(s, NULL, 1, 3));
    OK(molang_batch_report(s.batch, &report, &error));
    EXPECT(report->stopped_count == 0);

    compile(&s, "loop(1000, { v.n = v.n + 1; }); return 1;", NULL);
    FAILS(MOLANG_ERROR_BUDGET, "work",
          molang_program_eval(s.program, s.context, NULL, &number, &error));
    EXPECT(number == 0);
    close_scene(s);
}

static void engines_that_share_their_strings_share_their_cells(void) {
    Scene first = open_scene(NULL, "0");
    molang_builder *builder = new_builder();
    OK(molang_builder_share_strings(builder, first.engine, &error));
    molang_cell items[] = {cell(first, molang_string("bow")), cell(first, molang_string("shield"))};
    close_scene(first);
    Scene s = open_scene(builder, "q.item == 'shield'");
    float out[2];
    const molang_column columns[] = {
        {MOLANG_ROLE_INPUT, MOLANG_ELEMENT_CELL, slot(s, "q.item"), items},
        {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, out},
    };
    OK(run(s, columns, 2, 2));
    EXPECT(out[0] == 0 && out[1] == 1);
    close_scene(s);
}

static void info_gives_the_worst_case_and_the_calls_that_nothing_answers(void) {
    Scene s = open_scene(NULL, "loop(v.n, { t.sum = t.sum + q.position(v.axis); });");
    const molang_info *info;
    OK(molang_program_info(s.program, &info, &error));
    EXPECT(info->worst_case > 1024 && info->worst_case < 100 * 1024);
    EXPECT(info->unbound_call_count == 1 && same(info->unbound_calls[0], "query.position"));
    close_scene(s);
}

// Counts the arguments whose text is not where the first one's of all was.
static void count_copies(const molang_call *call, molang_result *result) {
    const char **first = (const char **)call->state;
    float copies = 0;
    for (size_t i = 0; i < call->argument_count; i++) {
        *first = *first ? *first : call->arguments[i].text;
        copies += call->arguments[i].text != *first;
    }
    EXPECT(strlen(*first) == 1000);
    OK(molang_result_set(result, molang_number(copies), &error));
}

static void a_long_string_is_lent_without_a_copy_for_each_use(void) {
    char source[1200];
    const char *first = NULL;
    snprintf(source, sizeof source,
             "t.s = '%01000d'; return q.copies(t.s, t.s) + q.copies(t.s) ? 'copied' : t.s;", 7);
    molang_builder *builder = new_builder();
    OK(molang_builder_function(builder, "q.copies", count_copies, NULL, NULL, &error));
    Scene s = open_scene(builder, source);
    molang_value value;
    OK(molang_program_eval_value(s.program, s.context, &first, &value, &error));
    EXPECT(value.text == first && value.text[999] == '7');
    close_scene(s);
}

static void *count_to_a_thousand(void *shared) {
    Scene s = *(Scene *)shared;
    OK(molang_context_new(s.engine, &s.context, NULL));
    for (int i = 1; i <= 1000; i++) {
        EXPECT(eval(s, NULL) == (float)i);
    }
    OK(molang_context_free(s.context));
    return NULL;
}

static void threads_share_an_engine_and_a_program(void) {
    Scene s = open_scene(NULL, "v.n = v.n + 1; return v.n;");
    pthread_t other;
    EXPECT(pthread_create(&other, NULL, count_to_a_thousand, &s) == 0);
    count_to_a_thousand(&s);
    EXPECT(pthread_join(other, NULL) == 0);
    close_scene(s);
}

int main(void) {
    options_choose_the_rules_the_back_end_and_the_arrays();
    a_context_keeps_values_of_each_kind_and_outlives_its_engine();
    compile_all_gives_each_source_a_program_or_an_error();
    a_group_takes_this_and_tells_what_it_uses();
    callbacks_get_their_data_which_is_released_with_its_last_user();
    an_arrow_reaches_an_entity_of_another_engine();
    arrays_come_from_a_context_or_a_callback();
    a_group_batch_takes_this_from_its_output_or_a_column_of_its_own();
    a_batch_runs_listed_rows_of_floats_and_cells();
    a_row_draws_what_a_context_with_its_seed_and_row_does();
    a_limit_stops_only_the_rows_that_hit_it();
    engines_that_share_their_strings_share_their_cells();
    info_gives_the_worst_case_and_the_calls_that_nothing_answers();
    a_long_string_is_lent_without_a_copy_for_each_use();
    threads_share_an_engine_and_a_program();
    return EXIT_SUCCESS;
}
