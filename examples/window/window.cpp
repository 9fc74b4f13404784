// The example pack's drakes walk round its fountain, in a window of SDL's with OpenGL.
//   window PACK [--save FRAME.png]
// OpenGL's fixed pipeline keeps this short. With shaders, upload each geometry's faces once, and in
// each frame only the matrices and the instances.
#include <SDL.h>
#include <SDL_image.h>
#include <SDL_opengl.h>
#include <molang.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

constexpr int WIDTH = 960, HEIGHT = 540, DRAKES = 7;
constexpr float PI = 3.14159265f, GROUND = 0, RADIUS = 3.2f, BLOCKS_A_SECOND = 0.8f;
// What `q.modified_distance_moved` gains in a block: one stride of the drake's walk.
constexpr float PACE = 9;
// The camera looks towards -z, and down by PITCH.
constexpr float EYE[3] = {0, 3.6f, 7.6f}, PITCH = 22 * PI / 180;
// A quad's corners, clockwise from the top left, as places in a `uv`.
constexpr int U[4] = {0, 2, 2, 0}, V[4] = {1, 1, 3, 3};

static molang_error *error;

[[noreturn]] static void fail(const char *message) {
    std::fprintf(stderr, "%s\n", message);
    std::exit(EXIT_FAILURE);
}

static void check(molang_status status) {
    if (status != MOLANG_OK) fail(molang_error_message(error));
}

static bool is_solid(const molang_layer &layer) {
    return layer.blending == MOLANG_BLENDING_OPAQUE || layer.blending == MOLANG_BLENDING_CUT_OUT;
}

static void draw_ground() {
    glClearColor(0.07f, 0.09f, 0.16f, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glBegin(GL_QUADS);
    for (int x = -5; x < 5; x++) {
        for (int z = -5; z < 5; z++) {
            glColor3f(0.16f, (x + z) % 2 ? 0.2f : 0.23f, 0.2f);
            for (int corner = 0; corner < 4; corner++) glVertex3f(x + U[corner] / 2, GROUND, z + V[corner] / 2);
        }
    }
    glEnd();
}

// The game's side of a mob: where it is on its way round, and what it is doing.
struct Drake {
    float angle;
    bool is_flying;
};

struct Game {
    molang_library *library;
    molang_herd *herd;
    molang_particles *particles;
    molang_input distance, is_roaring;
    molang_world world = molang_floor(&GROUND);
    std::map<molang_entity_id, Drake> drakes;
    std::map<std::string, GLuint> textures;

    explicit Game(const char *pack) {
        check(molang_library_open(&pack, 1, &library, &error));
        check(molang_library_herd(library, "example:drake", &herd, &error));
        check(molang_herd_input(herd, "q.modified_distance_moved", &distance, &error));
        check(molang_herd_input(herd, "q.is_roaring", &is_roaring, &error));
        for (int i = 0; i < DRAKES; i++) {
            molang_entity_id id;
            check(molang_herd_spawn(herd, &id, &error));
            const Drake &drake = drakes[id] = {2 * PI * i / DRAKES, i == 4};
            check(molang_herd_set_value(herd, id, "q.modified_move_speed", molang_number(1), &error));
            check(molang_herd_set_value(herd, id, "q.is_baby", molang_number(i % 3 == 2), &error));
            check(molang_herd_set_value(herd, id, "q.is_on_ground", molang_number(!drake.is_flying), &error));
        }
        const molang_placement origin = {};
        molang_emitter_id fountain;
        check(molang_library_particles(library, &particles, &error));
        check(molang_particles_start(particles, "example:sparks", &origin, &fountain, &error));
    }

    ~Game() {
        molang_particles_free(particles);
        molang_herd_free(herd);
        molang_library_free(library);
    }

    // An entity faces along its -z, so its z axis points back along the circle.
    static void locate(void *game, molang_entity_id id, molang_placement *at) {
        const Drake &drake = static_cast<Game *>(game)->drakes[id];
        const float c = std::cos(drake.angle), s = std::sin(drake.angle);
        const float height = drake.is_flying ? 1.3f : GROUND;
        *at = {{RADIUS * c, height, RADIUS * s}, {{-c, 0, -s}, {0, 1, 0}, {s, 0, -c}}, false, {}, {}};
    }

    void step(float seconds) {
        for (auto &[id, drake] : drakes) {
            drake.angle += seconds * BLOCKS_A_SECOND / RADIUS;
            check(molang_herd_set(herd, id, distance, drake.angle * RADIUS * PACE, &error));
            // Each roars once in a round.
            const bool roars = std::fmod(drake.angle, 2 * PI) < 0.1f && !drake.is_flying;
            check(molang_herd_set(herd, id, is_roaring, roars, &error));
        }
        check(molang_herd_step(herd, seconds, &error));
        check(molang_particles_follow(particles, herd, locate, this, &error));
        check(molang_particles_step(particles, seconds, &world, &error));
    }

    void bind_texture(const char *name) {
        GLuint &texture = textures[name];
        if (texture) return glBindTexture(GL_TEXTURE_2D, texture);
        const char *path;
        molang_bytes *file;
        check(molang_library_texture(library, name, &path, &error));
        if (!path) fail((std::string("the pack has no texture ") + name).c_str());
        check(molang_library_read(library, path, &file, &error));
        SDL_RWops *stream = SDL_RWFromConstMem(molang_bytes_data(file), molang_bytes_size(file));
        SDL_Surface *image = IMG_Load_RW(stream, true);
        SDL_Surface *rgba = image ? SDL_ConvertSurfaceFormat(image, SDL_PIXELFORMAT_RGBA32, 0) : nullptr;
        if (!rgba) fail(SDL_GetError());
        glGenTextures(1, &texture);
        glBindTexture(GL_TEXTURE_2D, texture);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, rgba->w, rgba->h, 0, GL_RGBA, GL_UNSIGNED_BYTE, rgba->pixels);
        SDL_FreeSurface(rgba);
        SDL_FreeSurface(image);
        molang_bytes_free(file);
    }

    void draw_entity(molang_entity_id id) {
        const molang_look *look;
        check(molang_herd_look(herd, id, &look, &error));
        molang_placement at;
        locate(this, id, &at);
        // A geometry counts in sixteenths of a block, and is mirrored in x.
        const float scale[3] = {look->scale[0] / -16, look->scale[1] / 16, look->scale[2] / 16};
        for (const molang_draw *draw = look->draws; draw != look->draws + look->draw_count; draw++) {
            if (draw->texture_count == 0) continue;
            bind_texture(draw->textures[0]);
            glColor4fv(draw->color);
            glBegin(GL_QUADS);
            for (size_t i = 0; i < draw->geometry->face_count; i++) {
                const molang_face &face = draw->geometry->faces[i];
                if (!draw->parts[face.bone].is_visible) continue;
                for (int corner = 0; corner < 4; corner++) {
                    const float *p = face.corners[corner];
                    float point[3] = {at.position[0], at.position[1], at.position[2]};
                    for (int axis = 0; axis < 3; axis++) {
                        const float *row = draw->matrices[face.bone].rows[axis];
                        const float posed = row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
                        for (int k = 0; k < 3; k++) point[k] += posed * scale[axis] * at.axes[axis][k];
                    }
                    glTexCoord2f(face.uv[U[corner]] * draw->uv_scale[0] + draw->uv_offset[0],
                                 face.uv[V[corner]] * draw->uv_scale[1] + draw->uv_offset[1]);
                    glVertex3fv(point);
                }
            }
            glEnd();
        }
    }

    void draw_layer(const molang_layer &layer) {
        bind_texture(layer.texture);
        glBegin(GL_QUADS);
        for (const molang_instance *it = layer.instances; it != layer.instances + layer.instance_count; it++) {
            glColor4f(it->color[0], it->color[1], it->color[2], is_solid(layer) ? 1 : it->color[3]);
            for (int corner = 0; corner < 4; corner++) {
                const float right = U[corner] - 1, up = 2 - V[corner];
                float point[3];
                for (int k = 0; k < 3; k++) point[k] = it->position[k] + right * it->right[k] + up * it->up[k];
                glTexCoord2f(it->uv[U[corner]], it->uv[V[corner]]);
                glVertex3fv(point);
            }
        }
        glEnd();
    }

    void draw() {
        draw_ground();
        glEnable(GL_TEXTURE_2D);
        glEnable(GL_ALPHA_TEST);
        glAlphaFunc(GL_GREATER, 0);
        for (const auto &[id, drake] : drakes) draw_entity(id);

        const molang_camera camera = {{EYE[0], EYE[1], EYE[2]}, {0, -std::tan(PITCH), -1}, {0, 1, 0}, true};
        const molang_layer *layers;
        size_t count;
        check(molang_particles_draw(particles, &camera, &world, &layers, &count, &error));
        // Solid layers go first. The others are blended over them, and hide nothing.
        for (const bool solid : {true, false}) {
            glDepthMask(solid);
            if (!solid) glEnable(GL_BLEND);
            for (const molang_layer *layer = layers; layer != layers + count; layer++) {
                glAlphaFunc(layer->blending == MOLANG_BLENDING_OPAQUE ? GL_ALWAYS : GL_GREATER, 0);
                const bool adds = layer->blending == MOLANG_BLENDING_ADD;
                glBlendFunc(GL_SRC_ALPHA, adds ? GL_ONE : GL_ONE_MINUS_SRC_ALPHA);
                if (is_solid(*layer) == solid) draw_layer(*layer);
            }
        }
        glDepthMask(true);
        glDisable(GL_BLEND);
        glDisable(GL_TEXTURE_2D);
    }
};

static void save_frame(const char *path) {
    SDL_Surface *frame = SDL_CreateRGBSurfaceWithFormat(0, WIDTH, HEIGHT, 24, SDL_PIXELFORMAT_RGB24);
    if (!frame) fail(SDL_GetError());
    // OpenGL counts rows from the bottom.
    for (int y = 0; y < HEIGHT; y++) {
        char *row = static_cast<char *>(frame->pixels) + y * frame->pitch;
        glReadPixels(0, HEIGHT - 1 - y, WIDTH, 1, GL_RGB, GL_UNSIGNED_BYTE, row);
    }
    if (IMG_SavePNG(frame, path) != 0) fail(SDL_GetError());
    SDL_FreeSurface(frame);
}

static bool is_closed() {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT) return true;
    }
    return false;
}

int main(int argc, char **argv) {
    const bool saves = argc == 4 && argv[2] == std::string("--save");
    if (argc != 2 && !saves) fail("usage: window PACK [--save FRAME.png]");
    Game game(argv[1]);

    if (SDL_Init(SDL_INIT_VIDEO) != 0) fail(SDL_GetError());
    const int centre = SDL_WINDOWPOS_CENTERED;
    SDL_Window *window = SDL_CreateWindow("molang-jit", centre, centre, WIDTH, HEIGHT, SDL_WINDOW_OPENGL);
    if (!window || !SDL_GL_CreateContext(window)) fail(SDL_GetError());
    SDL_GL_SetSwapInterval(1);
    glEnable(GL_DEPTH_TEST);
    glMatrixMode(GL_PROJECTION);
    glFrustum(-0.36 * WIDTH / HEIGHT, 0.36 * WIDTH / HEIGHT, -0.36, 0.36, 1, 50);
    glRotatef(PITCH * 180 / PI, 1, 0, 0);
    glTranslatef(-EYE[0], -EYE[1], -EYE[2]);

    if (saves) {
        // The same moment each time, in the middle of a roar.
        for (int frame = 0; frame < 280; frame++) game.step(1.0f / 60);
        game.draw();
        save_frame(argv[3]);
    }
    for (Uint32 last = SDL_GetTicks(); !saves && !is_closed();) {
        const Uint32 now = SDL_GetTicks();
        game.step(std::min((now - last) / 1000.0f, 0.1f));
        last = now;
        game.draw();
        SDL_GL_SwapWindow(window);
    }
    SDL_Quit();
    return EXIT_SUCCESS;
}
