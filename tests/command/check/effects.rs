//! The lints about what the game does to particle effects.

use serde_json::{Value, json};

use super::Folder;

fn effect(components: Value, events: Value) -> Value {
    let components = components.as_object().unwrap().iter();
    let components = components.map(|(name, value)| (format!("minecraft:{name}"), value.clone()));
    let components: serde_json::Map<String, Value> = components.collect();
    json!({"particle_effect": {"description": {"identifier": "a:dust"}, "components": components, "events": events}})
}

fn codes(test: &str, files: &[(&str, Value)]) -> Vec<String> {
    let folder = Folder::of_json(&format!("effects-{test}"), files);
    folder.check("", &["--allow", "no-molang"]).list(&["code"])
}

fn codes_of(test: &str, components: Value) -> Vec<String> {
    codes(test, &[("a.json", effect(components, json!({})))])
}

#[test]
fn an_emitter_has_too_many_particles_only_if_so_many_live_at_once() {
    let burst = |count: Value| {
        codes_of(
            "burst",
            json!({"emitter_rate_instant": {"num_particles": count}}),
        )
    };
    assert_eq!(burst(json!("1001")), ["too-many-particles"]);
    assert!(burst(json!(1000)).is_empty() && burst(json!("v.emitter_random_1 * 2000")).is_empty());
    for (cap, lifetime, active, count) in [
        (5000, 3, 9, 1),
        (5000, 2, 9, 0),
        (5000, 3, 2, 0),
        (1000, 3, 9, 0),
    ] {
        let components = json!({
            "emitter_rate_steady": {"spawn_rate": 500, "max_particles": cap},
            "emitter_lifetime_once": {"active_time": active},
            "particle_lifetime_expression": {"max_lifetime": lifetime},
        });
        assert_eq!(
            codes_of("steady", components),
            vec!["too-many-particles"; count]
        );
    }
}

#[test]
fn a_child_is_misplaced_if_it_is_one_particle_or_starts_at_a_birth() {
    let collision = json!({"particle_motion_collision": {"events": {"event": "e"}}});
    for (kind, components, count) in [
        (
            "particle",
            json!({"particle_lifetime_events": {"expiration_event": "e"}}),
            1,
        ),
        (
            "emitter",
            json!({"particle_lifetime_events": {"creation_event": "e"}}),
            1,
        ),
        (
            "emitter",
            json!({"emitter_lifetime_events": {"creation_event": "e"}}),
            0,
        ),
        ("particle", collision, 0),
    ] {
        let events =
            json!({"e": {"sequence": [{"particle_effect": {"effect": "a:dust", "type": kind}}]}});
        let files = [("a.json", effect(components, events))];
        assert_eq!(
            codes("child", &files),
            vec!["misplaced-effect"; count],
            "{kind}"
        );
    }
}

#[test]
fn an_entitys_effect_is_misplaced_if_it_is_unbound_on_a_locator_or_has_a_path_in_world_space() {
    let description = json!({
        "identifier": "a:moth", "animations": {"a": "a"}, "scripts": {"animate": ["a"]},
        "particle_effects": {"dust": "a:dust"},
    });
    for (locator, is_bound, is_local, count) in [
        ("wing", false, true, 1),
        ("", false, false, 0),
        ("wing", true, true, 0),
        ("", true, false, 1),
    ] {
        let start = json!({"effect": "dust", "locator": locator, "bind_to_actor": is_bound});
        let components = json!({
            "particle_motion_parametric": {"relative_position": [0, 1, 0]},
            "emitter_local_space": {"position": is_local},
        });
        let files = [
            (
                "a.json",
                json!({"minecraft:client_entity": {"description": description}}),
            ),
            (
                "b.json",
                json!({"animations": {"a": {"particle_effects": {"0": start}}}}),
            ),
            ("c.json", effect(components, json!({}))),
        ];
        assert_eq!(
            codes("entity", &files),
            vec!["misplaced-effect"; count],
            "{start}"
        );
    }
}

#[test]
fn a_variable_is_shared_if_particles_differ_in_it_and_another_pass_reads_it() {
    for (particles, update, render, count) in [
        (9, "t.a = v.particle_age; v.size = t.a;", "", 1),
        (9, "v.size = math.random(0, 1);", "", 1),
        (9, "v.n = v.n + 1; v.size = v.n;", "", 1),
        (1, "v.size = v.particle_age;", "", 0),
        (9, "v.size = v.emitter_age;", "", 0),
        (9, "v.size = v.particle_age;", "v.size = v.particle_age;", 0),
    ] {
        let mut components = json!({
            "emitter_rate_instant": {"num_particles": particles},
            "emitter_initialization": {"per_update_expression": "v.n = 0;"},
            "particle_initialization": {"per_update_expression": update},
            "particle_appearance_billboard": {"size": ["v.size", "v.size"]},
        });
        if !render.is_empty() {
            components["particle_initialization"]["per_render_expression"] = render.into();
        }
        assert_eq!(
            codes_of("shared", components),
            vec!["shared-variable"; count],
            "{update}"
        );
    }
}

#[test]
fn a_counter_needs_a_first_value() {
    for (creation, update, count) in [
        ("v.other = 0;", "v.n = v.n + 1;", 1),
        ("v.n = 0;", "v.n = v.n + 1;", 0),
        ("v.other = 0;", "v.n.x = 1; v.n.y = v.n.x;", 0),
        ("v.other = 0;", "v.n = (v.n ?? 0) + 1;", 0),
        ("v.other = 0;", "v.n = v.emitter_age > 0 ? v.n + 1 : 0;", 0),
    ] {
        let scripts = json!({"creation_expression": creation, "per_update_expression": update});
        let found = codes_of("counter", json!({"emitter_initialization": scripts}));
        assert_eq!(found, vec!["unset-variable"; count], "{update}");
    }
}

#[test]
fn an_effect_has_the_temps_of_what_starts_it_but_not_an_entitys_variables() {
    let scripts = json!({"initialize": "t.speed = 1; v.speed = 1;"});
    let entity = (
        "a.json",
        json!({"minecraft:client_entity": {"description": {"scripts": scripts}}}),
    );
    let dust = (
        "b.json",
        effect(
            json!({"particle_initial_speed": "t.speed + v.speed"}),
            json!({}),
        ),
    );
    assert_eq!(codes("temps", &[entity, dust.clone()]), ["unset-variable"]);
    assert_eq!(
        codes("temps", &[dust]),
        ["unassigned-temp", "unset-variable"]
    );
}
