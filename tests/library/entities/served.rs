//! Animations that the server starts.

use molang_jit::ErrorKind;
use molang_jit::play::{Animation, Library, Limits};
use serde_json::{Value as Json, json};

use super::{ID, Mob, Troupe, portrait, turning};

/// A clip of one second that turns the arm from 0 to some degrees.
fn ramp(degrees: f32) -> Json {
    json!({ "bones": { "arm": { "rotation": { "0": [0, 0, 0], "1": [degrees, 0, 0] } } } })
}

impl Mob {
    /// Adds a clip that the entity's file does not name.
    fn emote(self, name: &str, clip: Json) -> Self {
        let file = json!({ "animations": { format!("animation.emote.{name}"): clip } });
        self.file(&format!("animations/emote.{name}.json"), file)
    }
}

impl Troupe {
    pub(super) fn play<'a>(&mut self, animation: impl Into<Animation<'a>>) -> &mut Self {
        let animation = animation.into();
        self.each(|herd, entity| herd.play(entity, animation).unwrap())
    }
}

#[test]
fn a_clip_plays_once_on_top_of_the_entitys_own() {
    let mut mob = Mob::playing(turning(100)).emote("wave", ramp(8.0)).start();
    mob.step(5.0).play("Animation.Emote.Wave");
    assert_eq!(mob.turns(0.25), [102.0, 104.0]);
    assert_eq!(mob.states(), "__runtime_controller=animation.emote.wave");
    assert_eq!(mob.turns(0.25), [106.0, 108.0, 100.0]);
    assert_eq!(mob.states(), "");
}

#[test]
fn a_clip_of_molang_sees_the_pose_so_far_and_its_inputs_are_listed() {
    let mob = Mob::playing(ramp(40.0)).clip("b", turning("q.reach * q.anim_time - this"));
    let mut herd = mob.herd();
    assert_eq!(herd.inputs(), []);
    herd.prepare(Animation::new("b").stop_when("q.is_tired"))
        .unwrap();
    assert_eq!(
        Vec::from_iter(herd.inputs().iter().map(|it| it.text())),
        ["query.is_tired", "query.reach"]
    );
    let mut mob = mob.start();
    mob.set("q.reach", 4.0).step(0.25).play("b");
    assert_eq!(mob.turns(0.25), [1.0, 2.0]);
}

#[test]
fn the_stop_expression_may_assign_and_the_clip_then_fades_out() {
    let mut mob = Mob::new().emote("hold", turning(80)).start();
    let stop = "v.checks = (v.checks ?? 0) + 1; return q.state_time >= 0.75;";
    mob.play(
        Animation::new("animation.emote.hold")
            .stop_when(stop)
            .blend_out(1.0),
    );
    assert_eq!(mob.turns(0.25), [80.0, 80.0, 60.0, 40.0, 20.0, 0.0, 0.0]);
    assert_eq!(mob.number("v.checks"), 3.0);
}

#[test]
fn each_controller_plays_one_animation_and_several_play_at_once() {
    let mut mob = Mob::new()
        .clip("a", turning(1))
        .clip("b", turning(10))
        .clip("c", turning(100))
        .start();
    let on = |name, controller| Animation::new(name).controller(controller).stop_when("0");
    assert_eq!(
        mob.play(on("a", "left")).play(on("b", "right")).turns(9.0),
        [11.0]
    );
    assert_eq!(mob.play(on("c", "LEFT")).turns(9.0), [110.0]);
    assert_eq!(mob.states(), "left=animation.c right=animation.b");
}

#[test]
fn the_next_state_may_be_another_animation_or_the_same_again() {
    let mut mob = Mob::new()
        .clip("a", ramp(8.0))
        .clip("b", turning(-1))
        .start();
    assert_eq!(
        mob.play(Animation::new("a").next_state("b")).turns(0.5),
        [4.0, 8.0, -1.0, -1.0]
    );
    assert_eq!(
        mob.play(Animation::new("a").next_state("a")).turns(0.5),
        [4.0, 8.0, 4.0, 8.0, 4.0]
    );
    assert_eq!(
        mob.play(Animation::new("a").next_state("nowhere"))
            .turns(0.5),
        [4.0, 8.0, 0.0]
    );
}

fn with_own_controller() -> Mob {
    let states = json!({
        "default": { "animations": ["idle"], "on_exit": ["/left"], "particle_effects": [{ "effect": "dust" }] },
        "tired": { "animations": ["rest"], "on_entry": ["/rested"] },
    });
    let mob = Mob::controlled(states).with("particle_effects", json!({ "dust": "test:dust" }));
    mob.clip("idle", turning(100))
        .clip("rest", turning(200))
        .emote("wave", ramp(8.0))
}

#[test]
fn one_of_the_entitys_own_controllers_leaves_its_states_meanwhile() {
    let mut mob = with_own_controller().start();
    assert_eq!(mob.turns(0.5), [100.0]);
    mob.play(
        Animation::new("animation.emote.wave")
            .controller("controller.animation.c")
            .next_state("tired"),
    );
    assert_eq!(mob.turns(0.5), [4.0]);
    assert_eq!(mob.events(), "Command /left, StopParticle test:dust");
    assert_eq!(mob.turns(0.5), [8.0, 200.0]);
    assert_eq!([mob.states(), mob.events()], ["c=tired", "Command /rested"]);
    mob.play(Animation::new("animation.emote.wave").controller("c"));
    assert_eq!(mob.turns(0.5), [4.0, 8.0, 100.0]);
}

#[test]
fn its_events_fire_and_its_scripts_run() {
    let clip = json!({
        "animation_length": 1,
        "timeline": { "0": "/start", "0.5": "v.hits = (v.hits ?? 0) + 1;" },
        "sound_effects": { "0.75": { "effect": "clap" } },
    });
    let mut mob = Mob::new()
        .with("sound_effects", json!({ "clap": "test.clap" }))
        .emote("clap", clip)
        .start();
    assert_eq!(
        mob.play("animation.emote.clap").step(0.25).events(),
        "Command /start"
    );
    assert_eq!(mob.step(0.5).events(), "Sound test.clap");
    assert_eq!(mob.step(9.0).step(9.0).number("v.hits"), 1.0);
}

#[test]
fn it_is_saved_and_reloaded_at_any_moment_and_no_other_entity_notices() {
    let mob = with_own_controller().emote("jitter", turning("math.random(0, 9) + q.anim_time"));
    let (mut herd, mut quiet) = (mob.herd(), mob.herd());
    let ([player, other], [_, twin]) =
        ([herd.spawn(), herd.spawn()], [quiet.spawn(), quiet.spawn()]);
    let wave = Animation::new("animation.emote.wave")
        .controller("c")
        .blend_out(0.5)
        .next_state("tired");
    herd.play(player, wave).unwrap();
    herd.play(
        player,
        Animation::new("animation.emote.jitter")
            .stop_when("q.life_time > 0.7")
            .blend_out(0.6),
    )
    .unwrap();
    for frame in 0..14 {
        let mut copy = mob.herd();
        let restored = copy.spawn();
        copy.restore(restored, &herd.save(player).unwrap()).unwrap();
        if frame % 2 == 1 {
            herd.reload(&Library::new(mob.stack())).unwrap();
        }
        [&mut herd, &mut quiet, &mut copy]
            .into_iter()
            .for_each(|it| it.step(0.15).unwrap());
        assert_eq!(
            portrait(&copy, restored),
            portrait(&herd, player),
            "frame {frame}"
        );
        assert_eq!(
            portrait(&herd, other),
            portrait(&quiet, twin),
            "frame {frame}"
        );
    }
}

#[test]
fn what_cannot_be_played_is_refused_with_its_cause() {
    let mut herd = with_own_controller().herd();
    let entity = herd.spawn();
    let mut refusal = |animation: Animation| herd.play(entity, animation).unwrap_err();
    assert!(
        refusal("animation.emote.wav".into())
            .to_string()
            .contains("did you mean `animation.emote.wave`?")
    );
    assert!(refusal("c".into()).to_string().contains("is a controller"));
    assert_eq!(
        refusal(Animation::new("idle").stop_when("1 +")).kind(),
        ErrorKind::Syntax
    );
    assert!(
        refusal(Animation::new("idle").blend_out(f32::NAN))
            .to_string()
            .contains("blend out")
    );
    for number in 0..64 {
        herd.play(
            entity,
            Animation::new("idle").controller(&number.to_string()),
        )
        .unwrap();
    }
    assert!(
        herd.play(entity, "idle")
            .unwrap_err()
            .to_string()
            .contains("64 controllers")
    );
    herd.step(0.1).unwrap();
    assert_eq!(
        herd.look(entity).unwrap().pose(1).unwrap().rotation[0],
        6500.0
    );
}

#[test]
fn a_stop_expression_that_is_in_use_outlasts_any_number_of_others() {
    let mut herd = Mob::new().clip("a", turning(1)).herd();
    let [patient, busy] = [herd.spawn(), herd.spawn()];
    herd.play(patient, Animation::new("a").stop_when("q.is_done"))
        .unwrap();
    for number in 1..600 {
        herd.play(
            busy,
            Animation::new("a").stop_when(&format!("{number} > 0")),
        )
        .unwrap();
    }
    herd.step(0.1).unwrap();
    assert_eq!(
        [patient, busy].map(|it| herd.look(it).unwrap().states().count()),
        [1, 0]
    );
}

#[test]
fn a_stop_expression_keeps_its_strings_while_others_are_freed() {
    let mut herd = Mob::new().clip("wave", turning(30)).herd();
    let waiting = herd.spawn();
    herd.play(
        waiting,
        Animation::new("wave").stop_when("q.get_name == 'Moth'"),
    )
    .unwrap();
    let mut angle_when_named = |name: &str| {
        herd.set_value(waiting, "q.get_name", name).unwrap();
        (0..2).for_each(|_| herd.step(0.1).unwrap());
        herd.look(waiting).unwrap().pose(1).unwrap().rotation[0]
    };
    assert!((0..2000).all(|n| angle_when_named(&format!("Drake {n}")) == 30.0));
    assert_eq!(angle_when_named("Moth"), 0.0);
}

#[test]
fn stop_expressions_can_give_a_type_only_so_many_names() {
    let builder = Library::builder().limits(Limits::new().entity_values(100));
    let library = builder.build(Mob::new().clip("wave", turning(30)).stack());
    let mut herd = library.unwrap().herd(ID).unwrap();
    let entity = herd.spawn();
    let mut play = |stop: String| herd.play(entity, Animation::new("wave").stop_when(&stop));
    assert!((0..300).all(|n| play(format!("v.n0 + q.anim_time > {n}")).is_ok()));
    let refused = (1..200).find_map(|n| Some((n, play(format!("v.n{n}")).err()?)));
    assert!(
        matches!(refused, Some((100, error)) if error.to_string().contains("`entity_values` limit"))
    );
}
