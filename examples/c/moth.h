// A small pack in memory, for the tests of packs, entities and particles.
#include "expect.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define JSON(path, ...)                                                                            \
    { path, #__VA_ARGS__, sizeof #__VA_ARGS__ - 1 }

// clang-format off
static const molang_file MOTH_PACK[] = {
    JSON("entity/moth.json", {"minecraft:client_entity": {"description": {
        "identifier": "test:moth",
        "enable_attachables": true,
        "materials": {"default": "dusty"},
        "textures": {"default": "textures/moth", "eyes": "textures/eyes"},
        "geometry": {"default": "geometry.moth"},
        "animations": {"flap": "animation.flap", "mood": "controller.animation.mood"},
        "particle_effects": {"scales": "test:scales"},
        "sound_effects": {"hum": "moth.hum"},
        "scripts": {
            "initialize": ["v.luck = math.random(0, 1000);"],
            "pre_animation": ["v.steps = (v.steps ?? 0) + 1; v.wind.x = q.wind(v.steps);"],
            "scale": "q.size(1, 'wide') + 1",
            "animate": ["flap", "mood"]
        },
        "render_controllers": ["controller.render.moth"]
    }}}),
    JSON("attachables/lamp.json", {"minecraft:attachable": {"description": {
        "identifier": "test:lamp",
        "geometry": {"default": "geometry.lamp"},
        "scripts": {"pre_animation": ["v.glow = q.lift * 2;"]}
    }}}),
    JSON("models/moth.json", {
        "geometry.moth": {"texturewidth": 16, "textureheight": 16, "bones": [
            {"name": "body", "locators": {"tail": [0, 0, 16]}},
            {"name": "Wing", "parent": "body", "pivot": [1, 2, 3], "rotation": [0, 0, 90],
             "cubes": [{"origin": [0, 0, 0], "size": [4, 4, 4], "uv": [0, 0]}]}
        ]},
        "geometry.lamp": {"bones": [{"name": "body"}]}
    }),
    JSON("animations/moth.json", {"animations": {"animation.flap": {"loop": true, "bones": {
        "body": {"position": [0, "q.lift", 0]},
        "wing": {"rotation": [30, 0, 0], "scale": 2}
    }}}}),
    JSON("animation_controllers/moth.json", {"animation_controllers": {"controller.animation.mood": {
        "initial_state": "calm",
        "states": {
            "calm": {"transitions": [{"cross": "q.mood == 'cross'"}]},
            "cross": {
                "on_entry": ["/say hum"],
                "sound_effects": [{"effect": "hum"}],
                "particle_effects": [
                    {"effect": "scales", "locator": "tail", "pre_effect_script": "v.size = 3;"}
                ],
                "transitions": [{"calm": "q.mood != 'cross'"}]
            }
        }
    }}}),
    JSON("render_controllers/moth.json", {"render_controllers": {"controller.render.moth": {
        "geometry": "Geometry.default",
        "materials": [{"*": "Material.default"}],
        "textures": ["Texture.default", "Texture.eyes"],
        "part_visibility": [{"wing": "q.lift < 10"}],
        "color": {"r": 0.125, "g": 1, "b": 1, "a": 1},
        "overlay_color": {"r": 0.25, "g": 0, "b": 0, "a": 1},
        "is_hurt_color": {"r": 0.375, "g": 0, "b": 0, "a": 1},
        "on_fire_color": {"r": 0.5, "g": 0, "b": 0, "a": 1},
        "uv_anim": {"offset": [0.625, 0], "scale": [0.75, 1]},
        "light_color_multiplier": 0.875,
        "ignore_lighting": true
    }}}),
    JSON("particles/scales.json", {"particle_effect": {
        "description": {
            "identifier": "test:scales",
            "basic_render_parameters": {"material": "particles_blend", "texture": "textures/moth"}
        },
        "events": {"born": {"sound_effect": {"event_name": "scale.tink"}}},
        "components": {
            "minecraft:emitter_rate_manual": {"max_particles": 100},
            "minecraft:emitter_shape_point": {"direction": [0, -1, 0]},
            "minecraft:particle_initial_speed": "v.speed",
            "minecraft:particle_initial_spin": {"rotation": "math.random(0, 360)"},
            "minecraft:particle_lifetime_expression": {"max_lifetime": 10},
            "minecraft:particle_lifetime_events": {"creation_event": "born"},
            "minecraft:particle_motion_dynamic": {},
            "minecraft:particle_motion_collision": {"collision_radius": 0.25},
            "minecraft:particle_expire_if_in_blocks": ["minecraft:water"],
            "minecraft:particle_appearance_billboard": {"size": ["v.size", "q.wind(v.particle_age)"]},
            "minecraft:particle_appearance_lighting": {}
        }
    }}),
    {"textures/moth.png", "a picture", 9},
};
// clang-format on

static inline molang_stack *moth_stack(void) {
    molang_stack *stack;
    OK(molang_stack_new(&stack, &error));
    OK(molang_stack_add_files(stack, MOTH_PACK, COUNT(MOTH_PACK), &error));
    return stack;
}

// Frees the stack, and the builder, which may be NULL.
static inline molang_library *new_library(molang_stack *stack, molang_builder *builder) {
    molang_library *library;
    molang_options *options;
    OK(molang_options_new(&options, &error));
    // Valgrind takes long over a code generator, and play.c runs one.
    OK(molang_options_backend(options, MOLANG_BACKEND_INTERPRETER, &error));
    OK(molang_library_new(stack, builder, options, &library, &error));
    OK(molang_options_free(options));
    OK(molang_builder_free(builder));
    OK(molang_stack_free(stack));
    return library;
}

// A library whose `query.wind` is this callback.
static inline molang_library *windy_library(molang_callback wind, void *user_data) {
    molang_builder *builder = new_builder();
    OK(molang_builder_function(builder, "query.wind", wind, user_data, NULL, &error));
    return new_library(moth_stack(), builder);
}

// Answers 2, and notes who asked.
static inline void breeze(const molang_call *call, molang_result *result) {
    *(uint64_t *)call->user_data = call->entity;
    OK(molang_result_set(result, molang_number(2), &error));
}

static inline molang_herd *new_herd(const molang_library *library, const char *id) {
    molang_herd *herd;
    OK(molang_library_herd(library, id, &herd, &error));
    return herd;
}

static inline molang_entity_id spawn(molang_herd *herd) {
    molang_entity_id entity;
    OK(molang_herd_spawn(herd, &entity, &error));
    return entity;
}

static inline float number_of(molang_herd *herd, molang_entity_id entity, const char *name) {
    const molang_tree *tree;
    OK(molang_herd_get_tree(herd, entity, name, &tree, &error));
    return tree->value.number;
}

static inline molang_particles *new_particles(const molang_library *library) {
    molang_particles *particles;
    OK(molang_library_particles(library, &particles, &error));
    return particles;
}

static inline molang_placement at(float x, float y, float z) {
    const molang_placement placement = {{x, y, z}, {{0}}, false, {0}, {0}};
    return placement;
}

// Starts an emitter of `test:scales`, and asks it for particles.
static inline molang_emitter_id shed(molang_particles *particles, molang_placement place,
                                     uint32_t count) {
    molang_emitter_id emitter;
    OK(molang_particles_start(particles, "test:scales", &place, &emitter, &error));
    OK(molang_particles_ask(particles, emitter, count, &error));
    return emitter;
}

static inline molang_camera looking_north(void) {
    const molang_camera camera = {{0, 0, 100}, {0, 0, -1}, {0, 1, 0}, true};
    return camera;
}
