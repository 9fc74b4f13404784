// Tests the use and the misuse of what a frame's work is made of: direct calls, arrays of structs,
// callbacks over columns, the host's threads, budgets, and compiling and preparing ahead.
#include <pthread.h>

#include "expect.h"

typedef struct {
    float y;
    molang_cell kind;
    double other;
    float speed, has_landed;
} Drop;

static molang_strided_column field(molang_role role, uint64_t key, void *data, size_t stride) {
    const molang_strided_column column = {role, MOLANG_ELEMENT_FLOAT, key, data, stride};
    return column;
}

static molang_run plain_run(const molang_strided_column *columns, size_t count, size_t rows) {
    const molang_run run = {columns, count, rows, false, NULL, 0, NULL, NULL};
    return run;
}

static molang_status run_with(Scene s, molang_run run) {
    return molang_batch_run_with(s.batch, s.context, &run, &error);
}

static const molang_report *report(Scene s) {
    const molang_report *found;
    OK(molang_batch_report(s.batch, &found, &error));
    return found;
}

static void a_direct_call_reads_its_record_and_a_context_of_its_own(void) {
    Scene s = open_scene(NULL, "q.a * 10 + q.b + q.extra + (q.name == 'Toast') * 1000");
    const molang_slot fields[] = {slot(s, "q.a"), slot(s, "q.b")};
    molang_direct *direct;
    float record[] = {1, 2}, number;
    OK(molang_program_direct(s.program, fields, 2, &direct, &error));
    OK(molang_direct_call(direct, NULL, record, 2, &number, &error));
    EXPECT(number == 12);
    OK(molang_context_set_value(s.context, slot(s, "q.name"), molang_string("Toast"), &error));
    OK(molang_direct_set_context(direct, s.context, &error));
    OK(molang_direct_set(direct, slot(s, "q.extra"), 100, &error));
    OK(molang_direct_call_into(direct, NULL, record, 2, &number, 1, &error));
    EXPECT(number == 1112);
    OK(molang_direct_free(direct));

    const char *channels[] = {"this + q.a", "q.b * 2"};
    molang_group *group;
    float pose[] = {5, 5};
    OK(molang_compile_group(s.engine, channels, 2, NULL, &group, &error));
    OK(molang_group_direct(group, fields, 2, &direct, &error));
    OK(molang_group_free(group));
    close_scene(s);
    OK(molang_direct_call_into(direct, NULL, record, 2, pose, 2, &error));
    EXPECT(pose[0] == 6 && pose[1] == 4);
    OK(molang_direct_free(direct));
}

static void reenter(const molang_call *call, molang_result *result) {
    molang_direct *direct = (molang_direct *)call->state;
    float number = 0;
    REFUSED("`molang_direct` that is running",
            molang_direct_call(direct, NULL, &number, 1, &number, &error));
    EXPECT(molang_direct_free(direct) == MOLANG_ERROR_USAGE);
    OK(molang_result_set(result, call->arguments[0], &error));
}

static void a_wrong_direct_call_is_refused(void) {
    molang_builder *builder = new_builder();
    OK(molang_builder_limit(builder, MOLANG_LIMIT_WORK, 500, &error));
    OK(molang_builder_function(builder, "q.reenter", reenter, NULL, NULL, &error));
    Scene s = open_scene(builder, "loop(q.reenter(q.a), { t.n = t.n + 1; }); return t.n;");
    Scene other = open_scene(NULL, "q.a");
    const molang_slot a = slot(s, "q.a"), twice[] = {a, a}, forged[] = {a, a + 1000};
    molang_direct *direct;
    REFUSED("query.a", molang_program_direct(s.program, twice, 2, &direct, &error));
    REFUSED("field 1", molang_program_direct(s.program, forged, 2, &direct, &error));
    REFUSED("field 0", molang_program_direct(other.program, &a, 1, &direct, &error));
    REFUSED("`fields` is NULL", molang_program_direct(s.program, NULL, 1, &direct, &error));
    EXPECT(!direct);

    float record[] = {3, 1000}, number;
    OK(molang_program_direct(s.program, &a, 1, &direct, &error));
    REFUSED("must have 1", molang_direct_call(direct, direct, record, 2, &number, &error));
    REFUSED("`record` is NULL", molang_direct_call(direct, direct, NULL, 1, &number, &error));
    REFUSED("overlaps", molang_direct_call_into(direct, direct, record, 1, record, 1, &error));
    REFUSED("must have 1", molang_direct_call_into(direct, direct, record, 1, NULL, 0, &error));
    REFUSED("another engine", molang_direct_set_context(direct, other.context, &error));
    REFUSED("no slot", molang_direct_set(direct, slot(other, "q.a"), 1, &error));
    FAILS(MOLANG_ERROR_BUDGET, "work",
          molang_direct_call(direct, direct, record + 1, 1, &number, &error));
    OK(molang_direct_call(direct, direct, record, 1, &number, &error));
    EXPECT(number == 3);
    OK(molang_direct_free(direct));
    close_scene(s);
    close_scene(other);
}

static void a_batch_runs_on_an_array_of_structs_in_place(void) {
    Scene s = open_scene(NULL, "v.y = v.y - v.speed * (v.kind == 'hail' ? 2 : 1); return v.y < 0;");
    const molang_cell rain = cell(s, molang_string("rain")), hail = cell(s, molang_string("hail"));
    Drop drops[37];
    for (int i = 0; i < 37; i++) {
        const Drop drop = {(float)i, i % 2 ? hail : rain, 0.125, 3, -1};
        drops[i] = drop;
    }
    molang_strided_column columns[] = {
        field(MOLANG_ROLE_VARIABLE, slot(s, "v.y"), &drops[0].y, sizeof(Drop)),
        field(MOLANG_ROLE_INPUT, slot(s, "v.kind"), &drops[0].kind, sizeof(Drop)),
        field(MOLANG_ROLE_INPUT, slot(s, "v.speed"), &drops[0].speed, sizeof(Drop)),
        field(MOLANG_ROLE_OUTPUT, 0, &drops[0].has_landed, sizeof(Drop)),
    };
    columns[1].element = MOLANG_ELEMENT_CELL;
    molang_run run = plain_run(columns, 4, 37);
    OK(run_with(s, run));
    EXPECT(!report(s)->fallback && report(s)->backend == MOLANG_BACKEND_JIT);
    for (int i = 0; i < 37; i++) {
        const float y = (float)(i - (i % 2 ? 6 : 3));
        EXPECT(drops[i].y == y && drops[i].has_landed == (y < 0) && drops[i].other == 0.125);
    }
    const uint32_t last = 36;
    run.has_list = true;
    OK(run_with(s, run));
    run.list = &last, run.list_count = 1;
    OK(run_with(s, run));
    EXPECT(drops[35].y == 29 && drops[36].y == 30);

    drops[36].kind = UINT32_MAX;
    REFUSED("in row 36 is no cell", run_with(s, run));
    close_scene(s);
}

static void wrong_strides_are_refused(void) {
    Scene s = open_scene(NULL, "v.a + 1");
    float data[16] = {0};
    molang_strided_column columns[] = {
        field(MOLANG_ROLE_INPUT, slot(s, "v.a"), data, 6),
        field(MOLANG_ROLE_OUTPUT, 0, data + 2, 8),
    };
    REFUSED("`run` is NULL", molang_batch_run_with(s.batch, s.context, NULL, &error));
    REFUSED("stride of 6", run_with(s, plain_run(columns, 2, 4)));
    columns[0].stride = SIZE_MAX - 3;
    REFUSED("longer than any array", run_with(s, plain_run(columns, 2, 4)));
    columns[0].stride = 8;
    REFUSED("columns 0 and 1 overlap", run_with(s, plain_run(columns, 2, 4)));
    columns[0].stride = 12;
    REFUSED("columns 0 and 1 overlap", run_with(s, plain_run(columns, 2, 4)));
    EXPECT(data[2] == 0);
    columns[0].stride = 8;
    columns[1].data = data + 3;
    OK(run_with(s, plain_run(columns, 2, 4)));
    EXPECT(data[3] == 1 && data[9] == 1 && data[11] == 0);
    close_scene(s);
}

static void a_budget_stops_a_run_and_the_report_says_where(void) {
    Scene s = open_scene(NULL, "loop(v.n, { t.k = t.k + 1; }); return t.k;");
    float counts[] = {2, 3, 1000, 4}, out[] = {-1, -1, -1, -1};
    const molang_strided_column columns[] = {
        field(MOLANG_ROLE_INPUT, slot(s, "v.n"), counts, 0),
        field(MOLANG_ROLE_OUTPUT, 0, out, 0),
    };
    uint64_t left = 1000;
    molang_run run = plain_run(columns, 2, 4);
    run.budget = &left;
    FAILS(MOLANG_ERROR_BUDGET, "row 2", run_with(s, run));
    EXPECT(report(s)->was_cut_short && report(s)->first_row_not_run == 2 && left == 0);
    EXPECT(out[1] == 3 && out[2] == -1 && out[3] == -1);
    left = 100000;
    OK(run_with(s, run));
    EXPECT(!report(s)->was_cut_short && out[2] == 1000 && left > 0 && left < 99000);
    close_scene(s);
}

static void the_report_names_a_value_that_fits_no_cell(void) {
    Scene s = open_scene(NULL, "c.owner");
    molang_cell out;
    const molang_column output = {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_CELL, 0, &out};
    OK(molang_context_set_value(s.context, slot(s, "c.owner"), molang_entity(7), &error));
    OK(run(s, &output, 1, 1));
    EXPECT(out == 0 && strstr(report(s)->lost, "output 0"));
    OK(molang_context_set(s.context, slot(s, "c.owner"), 1, &error));
    OK(run(s, &output, 1, 1));
    EXPECT(!report(s)->lost);
    close_scene(s);
}

static void height(const molang_block *block, float *results) {
    for (size_t i = 0; i < block->row_count && block->argument_count == 2; i++) {
        molang_value name;
        OK(molang_arguments_value(block->arguments, 0, i, &name, &error));
        EXPECT(same(name.text, "stone"));
        results[i] = *(float *)block->state + block->numbers[block->row_count + i] +
                     100.0f * (float)block->rows[i];
    }
    molang_value past;
    OK(molang_arguments_value(block->arguments, 2, 0, &past, &error));
    EXPECT(past.kind == MOLANG_KIND_MISSING);
    ++*(int *)block->user_data;
}

static void release(void *user_data) { *(int *)user_data = -1; }

static void a_callback_over_columns_answers_for_the_rows_that_reach_it(void) {
    int calls = 0;
    molang_builder *builder = new_builder();
    REFUSED("callback is NULL",
            molang_builder_column_function(builder, "q.top", NULL, &calls, release, &error));
    EXPECT(calls == -1);
    calls = 0;
    OK(molang_builder_column_function(builder, "q.top", height, &calls, release, &error));
    Scene s = open_scene(builder, "v.x >= 0 ? q.top('stone', v.x)");
    float xs[] = {1, -1, 3}, out[3], sea = 60;
    const molang_column columns[] = {
        {MOLANG_ROLE_INPUT, MOLANG_ELEMENT_FLOAT, slot(s, "v.x"), xs},
        {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, out},
    };
    OK(molang_batch_run(s.batch, s.context, &sea, columns, 2, 3, &error));
    EXPECT(out[0] == 61 && out[1] == 0 && out[2] == 263 && calls > 0);
    EXPECT(eval(s, &sea) == 60);
    close_scene(s);
    EXPECT(calls == -1);
}

typedef struct {
    molang_task task;
    void *data;
} Job;

static void *do_job(void *job) {
    ((Job *)job)->task(((Job *)job)->data);
    return NULL;
}

static void on_two_threads(void *user_data, molang_task task, void *task_data) {
    Job job = {task, task_data};
    pthread_t other;
    EXPECT(pthread_create(&other, NULL, do_job, &job) == 0);
    task(task_data);
    EXPECT(pthread_join(other, NULL) == 0);
    ++*(int *)user_data;
}

static void on_no_thread(void *user_data, molang_task task, void *task_data) {
    (void)task, (void)task_data;
    ++*(int *)user_data;
}

static void the_hosts_threads_give_the_same_results(void) {
    enum { ROWS = 100000 };
    static float alone[ROWS], shared[ROWS];
    Scene s = open_scene(NULL, "math.sin(math.random(0, 360))");
    molang_column output = {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, alone};
    OK(molang_batch_set_parallel(s.batch, false, &error));
    OK(molang_context_seed(s.context, 1, 0, &error));
    OK(run(s, &output, 1, ROWS));
    output.data = shared;
    const molang_share shares[] = {on_two_threads, on_no_thread, NULL};
    int uses = 0;
    for (int i = 0; i < 3; i++) {
        memset(shared, 0, sizeof shared);
        OK(molang_batch_set_threads(s.batch, shares[i], &uses, &error));
        OK(molang_context_seed(s.context, 1, 0, &error));
        OK(run(s, &output, 1, ROWS));
        EXPECT(memcmp(alone, shared, sizeof shared) == 0);
    }
    EXPECT(uses == 2);
    close_scene(s);
}

static void sources_and_groups_compile_together_with_their_own_options(void) {
    Scene s = open_scene(NULL, "0");
    molang_options *bedrock;
    OK(molang_options_new(&bedrock, &error));
    OK(molang_options_dialect(bedrock, MOLANG_DIALECT_BEDROCK, &error));
    const char *sources[] = {"math.sign(v.zero)", "math.sign(v.zero)", "1 +"};
    const molang_options *options[] = {NULL, bedrock};
    molang_program *programs[2];
    REFUSED("`options` is NULL",
            molang_compile_each(s.engine, sources, 2, NULL, programs, NULL, &error));
    OK(molang_compile_each(s.engine, sources, 2, options, programs, NULL, &error));
    for (int i = 0; i < 2; i++) {
        float number;
        OK(molang_program_eval(programs[i], s.context, NULL, &number, &error));
        EXPECT(number == (float)i);
        OK(molang_program_free(programs[i]));
    }

    const molang_group_sources wanted[] = {{sources, 3, NULL}, {sources, 2, bedrock}, {NULL, 1, NULL}};
    molang_group *groups[3];
    molang_error *errors[3];
    float outputs[] = {0, 0};
    size_t index;
    FAILS(MOLANG_ERROR_SYNTAX, "1 +",
          molang_compile_groups(s.engine, wanted, 3, groups, errors, &error));
    EXPECT(!groups[0] && molang_error_index(errors[0], &index) && index == 2 && !errors[1]);
    EXPECT(!groups[2] && same(molang_error_message(errors[2]), "group 2: `sources` is NULL"));
    OK(molang_group_eval(groups[1], s.context, NULL, outputs, 2, &error));
    EXPECT(outputs[0] == 1 && outputs[1] == 1);
    for (int i = 0; i < 3; i++) {
        OK(molang_group_free(groups[i]));
        OK(molang_error_free(errors[i]));
    }
    OK(molang_options_free(bedrock));
    close_scene(s);
}

// A pure function on constants runs whenever a plan is made.
static void count_plans(const molang_call *call, molang_result *result) {
    ++*(int *)call->user_data;
    OK(molang_result_set(result, molang_number(2), &error));
}

static void a_prepared_batch_does_not_plan_in_its_first_run(void) {
    int plans = 0;
    molang_builder *builder = new_builder();
    OK(molang_builder_pure_function(builder, "my.two", count_plans, &plans, NULL, &error));
    Scene s = open_scene(builder, "v.x * my.two");
    molang_strided_column columns[] = {
        field(MOLANG_ROLE_INPUT, slot(s, "v.x"), NULL, 0),
        field(MOLANG_ROLE_OUTPUT, 1, NULL, 0),
    };
    molang_preparation *preparation;
    OK(molang_preparation_new(&preparation, &error));
    REFUSED("no output 1", molang_preparation_add(preparation, s.batch, columns, 2, &error));
    columns[1].key = 0;
    REFUSED("`molang_preparation`", molang_preparation_add(NULL, s.batch, columns, 2, &error));
    OK(molang_preparation_add(preparation, s.batch, columns, 2, &error));
    plans = 0;
    OK(molang_preparation_finish(preparation, &error));
    OK(molang_preparation_free(preparation));
    EXPECT(plans == 1);

    float record[] = {4, 0};
    columns[0].data = record, columns[1].data = record + 1;
    OK(run_with(s, plain_run(columns, 2, 1)));
    EXPECT(record[1] == 8 && plans == 1);
    close_scene(s);
}

int main(void) {
    a_direct_call_reads_its_record_and_a_context_of_its_own();
    a_wrong_direct_call_is_refused();
    a_batch_runs_on_an_array_of_structs_in_place();
    wrong_strides_are_refused();
    a_budget_stops_a_run_and_the_report_says_where();
    the_report_names_a_value_that_fits_no_cell();
    a_callback_over_columns_answers_for_the_rows_that_reach_it();
    the_hosts_threads_give_the_same_results();
    sources_and_groups_compile_together_with_their_own_options();
    a_prepared_batch_does_not_plan_in_its_first_run();
    return EXIT_SUCCESS;
}
