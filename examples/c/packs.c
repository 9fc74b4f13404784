// Tests reading packs: from paths and from memory, their files, their limits and their problems.
#include "moth.h"

static bool holds(molang_bytes *bytes, const char *start) {
    const bool does = molang_bytes_size(bytes) >= strlen(start) &&
                      memcmp(molang_bytes_data(bytes), start, strlen(start)) == 0;
    OK(molang_bytes_free(bytes));
    return does;
}

static void a_library_lists_what_its_packs_define(void) {
    molang_library *library = new_library(moth_stack(), NULL);
    const char *const *entities, *const *attachables, *const *effects, *const *again;
    size_t counts[4];
    OK(molang_library_entities(library, &entities, &counts[0], &error));
    OK(molang_library_attachables(library, &attachables, &counts[1], &error));
    OK(molang_library_effects(library, &effects, &counts[2], &error));
    OK(molang_library_entities(library, &again, &counts[3], &error));
    EXPECT(counts[0] == 1 && counts[1] == 1 && counts[2] == 1 && again == entities);
    EXPECT(same(entities[0], "test:moth") && same(attachables[0], "test:lamp"));
    EXPECT(same(effects[0], "test:scales"));

    const molang_json_file *files;
    size_t count, matches = 0;
    OK(molang_library_json_files(library, &files, &count, &error));
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < COUNT(MOTH_PACK); j++) {
            const molang_file *given = &MOTH_PACK[j];
            matches += same(files[i].path, given->path) && files[i].size == given->size &&
                       memcmp(files[i].data, given->data, given->size) == 0;
        }
    }
    EXPECT(count == COUNT(MOTH_PACK) - 1 && matches == count);
    OK(molang_library_free(library));
}

static void the_later_pack_gives_a_texture(void) {
    const molang_file skin = {"textures/entity/drake.tga", "a new skin", 10};
    const char *folder = "examples/pack", *path;
    molang_library *plain;
    molang_bytes *bytes;
    OK(molang_library_open(&folder, 1, &plain, &error));
    OK(molang_library_texture(plain, "textures/entity/Drake", &path, &error));
    EXPECT(same(path, "textures/entity/drake.png"));
    OK(molang_library_read(plain, path, &bytes, &error));
    OK(molang_library_texture(plain, "atlas.terrain", &path, &error));
    OK(molang_library_free(plain));
    EXPECT(holds(bytes, "\x89PNG") && !path);

    molang_stack *stack;
    OK(molang_stack_new(&stack, &error));
    OK(molang_stack_add_path(stack, folder, &error));
    OK(molang_stack_add_files(stack, &skin, 1, &error));
    molang_library *skinned = new_library(stack, NULL);
    OK(molang_library_texture(skinned, "textures/entity/drake", &path, &error));
    OK(molang_library_read(skinned, path, &bytes, &error));
    EXPECT(holds(bytes, "a new skin"));
    OK(molang_library_free(skinned));
}

// A zip of one file, `a.json`, which holds `[1]`.
static const char ARCHIVE[] =
    "PK\3\4\24\0\0\0\0\0\0\0!\0\270\62/L\3\0\0\0\3\0\0\0\6\0\0\0a.json[\61]"
    "PK\1\2\24\3\24\0\0\0\0\0\0\0!\0\270\62/L\3\0\0\0\3\0\0\0"
    "\6\0\0\0\0\0\0\0\0\0\0\0\200\1\0\0\0\0a.json"
    "PK\5\6\0\0\0\0\1\0\1\0\64\0\0\0'\0\0\0\0\0";

static void an_archive_is_read_from_memory_within_its_limits(void) {
    const struct {
        molang_pack_limit limit;
        const char *problem;
    } cases[] = {
        {MOLANG_PACK_LIMIT_LINK_DEPTH, NULL},
        {MOLANG_PACK_LIMIT_UNPACKED_BYTES, "`unpacked_bytes` limit of 0"},
        {MOLANG_PACK_LIMIT_ARCHIVE_DEPTH, "`archive_depth` limit of 0"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        molang_stack *stack;
        OK(molang_stack_new(&stack, &error));
        OK(molang_stack_limit(stack, cases[i].limit, 0, &error));
        OK(molang_stack_add_bytes(stack, "a.mcpack", ARCHIVE, sizeof ARCHIVE - 1, &error));
        molang_library *library = new_library(stack, NULL);
        const molang_json_file *files;
        const molang_problem *problems;
        size_t file_count, problem_count;
        OK(molang_library_json_files(library, &files, &file_count, &error));
        OK(molang_library_problems(library, &problems, &problem_count, &error));
        EXPECT(file_count + problem_count == 1);
        EXPECT(cases[i].problem ? problems && strstr(problems->message, cases[i].problem)
                                : files && memcmp(files->data, "[1]", 3) == 0);
        OK(molang_library_free(library));
    }
}

static void a_faulty_file_is_a_problem_with_its_place(void) {
    molang_stack *stack = moth_stack();
    for (int i = 0; i < 101; i++) {
        OK(molang_stack_add_bytes(stack, "torn.json", "{\n  \"a\": ?", 10, &error));
    }
    OK(molang_stack_add_bytes(stack, "torn.mcpack", "PK", 2, &error));
    molang_library *library = new_library(stack, NULL);
    const molang_problem *problems;
    size_t count;
    OK(molang_library_problems(library, &problems, &count, &error));
    EXPECT(count == 102 && same(problems[0].file, "torn.json") && !problems[0].is_warning);
    EXPECT(problems[0].line == 2 && problems[0].column == 8 && same(problems[0].code, "json"));
    EXPECT(strstr(problems[0].text, problems[0].message) && strstr(problems[0].text, "\"a\": ?"));
    EXPECT(strstr(problems[100].text, "torn.json:2:8") && !strstr(problems[100].text, "\"a\""));
    EXPECT(same(problems[101].file, "torn.mcpack"));
    OK(molang_library_free(library));
}

static void a_nul_in_a_packs_text_loses_nothing_after_it(void) {
    const char *effect =
        "{\"particle_effect\": {\"description\": {\"identifier\": \"a\\u0000b\"}}}";
    molang_stack *stack;
    OK(molang_stack_new(&stack, &error));
    OK(molang_stack_add_bytes(stack, "a.json", effect, strlen(effect), &error));
    molang_library *library = new_library(stack, NULL);
    const char *const *ids;
    size_t count;
    OK(molang_library_effects(library, &ids, &count, &error));
    EXPECT(count == 1 && same(ids[0], "a\xEF\xBF\xBD"
                                      "b"));
    OK(molang_library_free(library));
}

static void the_readers_limits_hold(void) {
    const struct {
        molang_pack_limit limit;
        const char *name;
    } cases[] = {
        {MOLANG_PACK_LIMIT_FILE_BYTES, "`file_bytes` limit of 2"},
        {MOLANG_PACK_LIMIT_JSON_DEPTH, "`json_depth` limit of 2"},
        {MOLANG_PACK_LIMIT_MEMORY_BYTES, "`memory_bytes` limit of 2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        molang_stack *stack;
        OK(molang_stack_new(&stack, &error));
        OK(molang_stack_limit(stack, cases[i].limit, 2, &error));
        OK(molang_stack_add_bytes(stack, "deep.json", "[[[[1]]]]", 9, &error));
        molang_library *library = new_library(stack, NULL);
        const molang_problem *problems;
        size_t count;
        OK(molang_library_problems(library, &problems, &count, &error));
        EXPECT(count == 1 && strstr(problems[0].message, cases[i].name));
        OK(molang_library_free(library));
    }

    // A number too large for its limit is the largest, and does not wrap to 0.
    molang_stack *stack;
    OK(molang_stack_new(&stack, &error));
    OK(molang_stack_limit(stack, MOLANG_PACK_LIMIT_JSON_DEPTH, (uint64_t)1 << 32, &error));
    OK(molang_stack_add_path(stack, "examples/pack", &error));
    OK(molang_stack_limit(stack, MOLANG_PACK_LIMIT_FILE_BYTES, 100, &error));
    molang_library *library = new_library(stack, NULL);
    const molang_problem *problems;
    size_t count;
    molang_bytes *bytes;
    OK(molang_library_problems(library, &problems, &count, &error));
    EXPECT(count == 0 && !problems);
    FAILS(MOLANG_ERROR_LIMIT, "drake.png: the file's size exceeds the `file_bytes` limit",
          molang_library_read(library, "textures/entity/drake.png", &bytes, &error));
    OK(molang_library_free(library));
}

static void a_herd_tells_once_of_a_limit_that_it_passes(void) {
    const struct {
        molang_play_limit limit;
        const char *name;
    } cases[] = {
        {MOLANG_PLAY_LIMIT_BONES, "`bones` limit of 1"},
        {MOLANG_PLAY_LIMIT_FACES, "`faces` limit of 1"},
        {MOLANG_PLAY_LIMIT_ANIMATIONS, "`animations` limit of 1"},
        {MOLANG_PLAY_LIMIT_INSTRUCTIONS, "`instructions` limit of 1"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        molang_builder *builder = new_builder();
        OK(molang_builder_play_limit(builder, cases[i].limit, 1, &error));
        molang_library *library = new_library(moth_stack(), builder);
        molang_herd *moths = new_herd(library, "test:moth");
        const molang_problem *problems;
        size_t count, mentions = 0;
        OK(molang_herd_take_problems(moths, &problems, &count, &error));
        for (size_t j = 0; j < count; j++) {
            mentions += strstr(problems[j].text, cases[i].name) != NULL;
        }
        EXPECT(mentions > 0);
        OK(molang_herd_take_problems(moths, &problems, &count, &error));
        EXPECT(count == 0);
        OK(molang_herd_free(moths));
        OK(molang_library_free(library));
    }
}

static void many_herds_are_made_at_once_and_each_failure_is_its_own(void) {
    molang_library *library = new_library(moth_stack(), NULL);
    const char *ids[] = {"test:lamp", "moth", NULL, "TEST:MOTH"}, *id;
    molang_herd *herds[COUNT(ids)];
    molang_error *errors[COUNT(ids)];
    size_t index;
    REFUSED("did you mean `test:moth`",
            molang_library_herds(library, ids, COUNT(ids), herds, errors, &error));
    EXPECT(!herds[1] && !herds[2] && !errors[0] && !errors[3]);
    EXPECT(molang_error_index(errors[1], &index) && index == 1);
    EXPECT(strstr(molang_error_message(errors[2]), "id 2 is NULL"));
    OK(molang_library_free(library));
    OK(molang_herd_id(herds[3], &id, &error));
    EXPECT(same(id, "test:moth"));
    for (size_t i = 0; i < COUNT(ids); i++) {
        OK(molang_herd_free(herds[i]));
        OK(molang_error_free(errors[i]));
    }
}

static void the_chosen_subpack_gives_a_texture(void) {
    const char *manifest = "{\"subpacks\": [{\"folder_name\": \"low\"}, {\"folder_name\": \"high\"}]}";
    const molang_file files[] = {{"manifest.json", manifest, strlen(manifest)},
                                 {"subpacks/low/a.png", "low", 3},
                                 {"subpacks/high/a.png", "high", 4}};
    const char *wanted[] = {"low", NULL}, *expected[] = {"low", "high"};
    for (size_t i = 0; i < COUNT(wanted); i++) {
        molang_stack *stack;
        molang_bytes *bytes;
        OK(molang_stack_new(&stack, &error));
        OK(molang_stack_set_subpack(stack, wanted[i], &error));
        OK(molang_stack_add_files(stack, files, COUNT(files), &error));
        molang_library *library = new_library(stack, NULL);
        OK(molang_library_read(library, "a.png", &bytes, &error));
        EXPECT(holds(bytes, expected[i]));
        OK(molang_library_free(library));
    }
}

static void a_check_lists_a_packs_problems(void) {
    const char *path = "tests/pack/render_controllers", *base = "examples/pack", *absent = "absent";
    const molang_problem *problems;
    molang_findings *findings;
    size_t count;
    OK(molang_check(&path, 1, &base, 1, &findings, &error));
    OK(molang_findings_problems(findings, &problems, &count, &error));
    EXPECT(count == 1 && same(problems[0].code, "mixed-array") && problems[0].line == 8);
    OK(molang_findings_free(findings));
    REFUSED("absent", molang_check(&absent, 1, NULL, 0, &findings, &error));
}

int main(void) {
    a_library_lists_what_its_packs_define();
    the_later_pack_gives_a_texture();
    an_archive_is_read_from_memory_within_its_limits();
    a_faulty_file_is_a_problem_with_its_place();
    a_nul_in_a_packs_text_loses_nothing_after_it();
    the_readers_limits_hold();
    a_herd_tells_once_of_a_limit_that_it_passes();
    many_herds_are_made_at_once_and_each_failure_is_its_own();
    the_chosen_subpack_gives_a_texture();
    a_check_lists_a_packs_problems();
    return EXIT_SUCCESS;
}
