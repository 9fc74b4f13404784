//! What playing entities allocates.

use molang_jit::pack::Stack;
use molang_jit::play::{Animation, Herd, Library};
use molang_jit::{Backend, Options};

use serde_json::{Value as Json, json};

use super::{ALL_BYTES, ALLOCATIONS, BYTES, Relaxed, turn};

fn drakes(backend: Backend) -> Herd {
    let stack = Stack::open([concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack")]).unwrap();
    let library = Library::builder()
        .options(Options::new().backend(backend))
        .build(stack)
        .unwrap();
    library.herd("example:drake").unwrap()
}

#[test]
fn a_warm_step_allocates_nothing_even_in_a_state_that_is_new() {
    let _turn = turn();
    for backend in [Backend::Jit, Backend::Interpreter] {
        let mut herd = drakes(backend);
        let entities: Vec<_> = (0..300).map(|_| herd.spawn()).collect();
        let names = ["q.modified_move_speed", "q.is_roaring", "q.is_on_ground"];
        let [speed, roaring, on_ground] = names.map(|name| herd.input(name).unwrap());
        // All stamp at once, which gives the list of events its room.
        herd.fill(speed, &[1.0; 300]).unwrap();
        let distance = herd.input("q.modified_distance_moved").unwrap();
        herd.fill(distance, &[8.0; 300]).unwrap();
        herd.step(0.1).unwrap();

        let (before, mut events, mut draws) = (ALLOCATIONS.get(), 0, 0);
        for (frame, few) in entities.chunks(10).enumerate() {
            for &entity in few {
                herd.set(
                    entity,
                    [roaring, on_ground][frame % 2],
                    f32::from(frame % 2 == 0),
                );
            }
            herd.step(0.1).unwrap();
            events += herd.events().count();
            draws += herd
                .look(few[0])
                .unwrap()
                .draws()
                .flat_map(|it| it.textures())
                .count();
        }
        assert_eq!(ALLOCATIONS.get() - before, 0);
        assert!(events >= 300 && draws == 30);
    }
}

#[test]
fn ten_times_the_entities_take_at_most_thirteen_times_the_memory() {
    let _turn = turn();
    let bytes = |count: usize| {
        let mut herd = drakes(Backend::Jit);
        let before = BYTES.get();
        (0..count).for_each(|_| _ = herd.spawn());
        BYTES.get() - before
    };
    for count in [20, 300, 500, 1000, 2000] {
        let (few, many) = (bytes(count), bytes(10 * count));
        assert!(many <= 13 * few, "{count}: {few} and {many}");
    }
}

fn library_of(files: Vec<(&str, Json)>) -> Library {
    let mut stack = Stack::new();
    stack.add_files(
        files
            .into_iter()
            .map(|(path, json)| (path, json.to_string())),
    );
    Library::new(stack)
}

#[test]
fn keyframes_take_memory_in_proportion_to_their_keys() {
    let _turn = turn();
    let bytes_per_key = |clips: usize, keys: usize| {
        let bones = || (0..100).map(|bone| (bone, format!("b{bone}")));
        // No two bones have a key at the same time.
        let channel = |bone| {
            Json::from_iter(
                (0..keys).map(|key| (format!("{key}.{bone:03}"), json!([key, bone, 1]))),
            )
        };
        let clip = json!({ "loop": true, "bones": Json::from_iter(bones().map(|(bone, name)| (name, json!({ "rotation": channel(bone) })))) });
        let ids = || (0..clips).map(|clip| format!("animation.{clip}"));
        let description = json!({
            "identifier": "test:mob",
            "geometry": { "default": "geometry.mob" },
            "animations": Json::from_iter(ids().map(|id| (id.clone(), id))),
            "scripts": { "animate": Json::from_iter(ids().map(|id| json!({ &id: format!("q.clip == '{id}'") }))) },
        });
        let library = library_of(vec![
            (
                "entity/mob.json",
                json!({ "minecraft:client_entity": { "description": description } }),
            ),
            (
                "models/mob.json",
                json!({ "geometry.mob": { "bones": Json::from_iter(bones().map(|it| json!({ "name": it.1 }))) } }),
            ),
            (
                "animations/mob.json",
                json!({ "animations": Json::from_iter(ids().map(|id| (id, clip.clone()))) }),
            ),
        ]);
        let before = BYTES.get();
        let mut herd = library.herd("test:mob").unwrap();
        assert_eq!(format!("{:?}", herd.take_problems()), "[]");
        (BYTES.get() - before) as usize / (100 * clips * keys)
    };
    let sizes = [
        bytes_per_key(10, 4),
        bytes_per_key(100, 4),
        bytes_per_key(10, 40),
    ];
    println!("{sizes:?}");
    assert!(sizes.iter().all(|&bytes| bytes < 400), "{sizes:?}");
}

/// `MOLANG_SOAK` gives another count of spawns.
#[test]
fn spawns_names_clips_skins_and_reloads_leave_nothing_behind() {
    let _turn = turn();
    let spawns = std::env::var("MOLANG_SOAK").map_or(30_000, |it| it.parse().unwrap());
    let open = || Library::open([concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack")]).unwrap();
    let before = ALL_BYTES.load(Relaxed);
    let mut library = open();
    let (mut herd, mut peaks) = (library.herd("example:drake").unwrap(), [0; 10]);
    for number in 0..spawns {
        let entity = herd.spawn();
        herd.set_value(entity, "q.get_name", format!("Drake of player {number}"))
            .unwrap();
        let (stop, controller) = (
            format!("q.get_name == 'Drake of player {}'", number / 10),
            format!("c{number}"),
        );
        herd.play(
            entity,
            Animation::new("roar")
                .controller(&controller)
                .stop_when(&stop),
        )
        .unwrap();
        if number % 10 == 0 {
            let file = json!({ "geometry.skin": { "bones": [{ "name": "head" }, { "name": format!("hat{number}") }] } });
            let skin = library
                .read_skin(file.to_string().as_bytes(), None, &controller)
                .unwrap();
            herd.set_skin(entity, &skin).unwrap();
            herd.step(0.05).unwrap();
        }
        if herd.entities().len() > 20 {
            herd.remove(herd.entities()[number % 20]);
        }
        // The later tenths have no reload to clear anything.
        if number % 1000 == 0 && (1..5).contains(&(number * 10 / spawns)) {
            library = open();
            herd.reload(&library).unwrap();
        }
        let peak = &mut peaks[number * 10 / spawns];
        *peak = (ALL_BYTES.load(Relaxed) - before).max(*peak);
    }
    println!("{peaks:?}");
    assert!(
        (1..=peaks[0] + peaks[0] / 50).contains(&peaks[9]),
        "{peaks:?}"
    );
}

#[test]
fn one_library_cannot_use_up_the_modules_of_the_process() {
    let _turn = turn();
    let stack = Stack::open([concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack")]).unwrap();
    let builder = Library::builder().molang_limits(molang_jit::Limits::new().code_modules(8));
    let [greedy, modest] = [(); 2].map(|()| builder.clone().build(stack.clone()).unwrap());
    let mut herds = Vec::new();
    let mut gets_code = |library: &Library| {
        let before = super::code_mappings().1;
        herds.push(library.herd("example:drake").unwrap());
        super::code_mappings().1 > before
    };
    assert_eq!((0..9).filter(|_| gets_code(&greedy)).count(), 2);
    assert!(gets_code(&modest));
    herds.clear();
    let before = super::code_mappings().1;
    let _herd = greedy.herd("example:drake").unwrap();
    assert!(super::code_mappings().1 > before);
}
