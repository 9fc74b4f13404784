//! An attachable and its holder.

use molang_jit::ErrorKind;
use molang_jit::play::{Entity, Herd};
use serde_json::{Value as Json, json};

use super::values::{hoarding_script, many};
use super::{ID, Mob, assert_near, back_ends, moved, problems};

struct Pair {
    mobs: Herd,
    mob: Entity,
    items: Herd,
    item: Entity,
}

impl Pair {
    fn step(&mut self) {
        self.mobs.step(0.1).unwrap();
        self.items
            .hold(self.item, &mut self.mobs, self.mob)
            .unwrap();
        self.items.step(0.1).unwrap();
    }
}

fn pairs(mob: Mob, bones: Json, scripts: Json) -> impl Iterator<Item = Pair> {
    let description = json!({ "identifier": "test:item", "geometry": { "default": "geometry.item" }, "scripts": scripts });
    let mob = (mob.with("enable_attachables", json!(true)))
        .file(
            "models/item.json",
            json!({ "geometry.item": { "bones": bones } }),
        )
        .file(
            "attachables/item.json",
            json!({ "minecraft:attachable": { "description": description } }),
        );
    back_ends().into_iter().map(move |builder| {
        let library = builder.build(mob.stack()).unwrap();
        let [mut mobs, mut items] = [ID, "test:item"].map(|id| library.herd(id).unwrap());
        assert_eq!([problems(&mut mobs), problems(&mut items)], [[""; 0]; 2]);
        // The rows differ, so that nothing can go by the wrong one.
        let (_, mob, item) = (mobs.spawn(), mobs.spawn(), items.spawn());
        Pair {
            mobs,
            mob,
            items,
            item,
        }
    })
}

#[test]
fn an_attachable_sees_its_holders_queries_and_public_variables() {
    let mob = (Mob::new().script("pre_animation", json!(["v.open = 2; v.secret = 3;"])))
        .script("variables", json!({ "variable.open": "public" }));
    let script = json!({ "pre_animation": [
        "v.plain = q.charge + (q.item == 'bow') * 10 + c.is_first_person * 100;",
        "v.asked = c.owning_entity->v.open + c.owning_entity->v.secret * 10 + c.owning_entity->q.charge * 100;",
        "v.hand = q.get_root_locator_offset('hand', 1);",
    ]});
    for mut pair in pairs(mob, json!([]), script) {
        pair.step();
        pair.mobs.set_value(pair.mob, "q.charge", 4.0).unwrap();
        pair.mobs.set_value(pair.mob, "q.item", "bow").unwrap();
        pair.items
            .set_value(pair.item, "c.is_first_person", 1.0)
            .unwrap();
        pair.step();
        let number = |name| pair.items.value(pair.item, name).unwrap().number();
        assert_eq!(
            ["v.plain", "v.asked", "v.hand"].map(number),
            [114.0, 402.0, 12.0]
        );
    }
}

#[test]
fn parent_setup_overrides_the_holders_pre_animation_for_as_long_as_it_is_held() {
    let mob = (Mob::new().script("pre_animation", json!(["v.layer = 1;"])))
        .script("scale", json!("v.layer"));
    for mut pair in pairs(
        mob,
        json!([]),
        json!({ "parent_setup": "v.layer = q.size + 2;" }),
    ) {
        let scale =
            |pair: &Pair, row: usize| pair.mobs.look(pair.mobs.entities()[row]).unwrap().scale()[0];
        pair.mobs.set_value(pair.mob, "q.size", 1.0).unwrap();
        pair.step();
        assert_eq!(pair.mobs.value(pair.mob, "v.layer").unwrap().number(), 3.0);
        pair.mobs.step(0.1).unwrap();
        assert_eq!([scale(&pair, 0), scale(&pair, 1)], [1.0, 3.0]);
        pair.mobs.step(0.1).unwrap();
        assert_eq!(scale(&pair, 1), 1.0);
    }
}

#[test]
fn a_bone_hangs_from_the_holders_that_its_binding_or_its_own_name_gives() {
    let mob = Mob::playing(json!({ "bones": { "rightitem": { "rotation": [-90, 0, 0] } } })).bones(
        json!([
            { "name": "rightItem", "pivot": [-6, 12, 0] },
            { "name": "leftItem", "pivot": [6, 12, 0] },
        ]),
    );
    let bones = json!([
        { "name": "sword", "binding": "q.item_slot_to_bone_name(c.item_slot)", "pivot": [0, 24, 0] },
        { "name": "tip", "parent": "sword" },
        { "name": "rightitem", "pivot": [-6, 12, 0] },
        { "name": "loose" },
    ]);
    for mut pair in pairs(mob, bones, json!({})) {
        let point =
            |pair: &Pair, bone: usize, point| moved(&pair.items.matrices(pair.item)[bone], point);
        pair.items
            .set_value(pair.item, "c.item_slot", "main_hand")
            .unwrap();
        pair.step();
        assert_near(point(&pair, 1, [0.0, 20.0, 0.0]), [-6.0, 12.0, -4.0]);
        assert_near(point(&pair, 2, [-6.0, 10.0, 0.0]), [-6.0, 12.0, -2.0]);
        assert_near(point(&pair, 3, [1.0, 2.0, 3.0]), [1.0, 2.0, 3.0]);
        pair.items
            .set_value(pair.item, "c.item_slot", "off_hand")
            .unwrap();
        pair.step();
        assert_near(point(&pair, 1, [0.0, 20.0, 0.0]), [6.0, 8.0, 0.0]);
        let backwards = pair.mobs.hold(pair.mob, &mut pair.items, pair.item);
        assert_eq!(backwards.unwrap_err().kind(), ErrorKind::Usage);
    }
}

#[test]
fn parent_setup_cannot_give_a_holder_more_arrays_than_it_may_keep() {
    let scripts = json!({ "parent_setup": hoarding_script() });
    let mut pair = pairs(Mob::new(), json!([]), scripts).next().unwrap();
    pair.mobs.set_value(pair.mob, "q.is_greedy", 1.0).unwrap();
    pair.mobs.set_value(pair.mob, "q.many", many()).unwrap();
    for step in 0..60 {
        pair.mobs
            .set_value(pair.mob, "q.step", step as f32)
            .unwrap();
        pair.step();
    }
    let kept = |name: &str| pair.mobs.value(pair.mob, name).unwrap() == many();
    assert_eq!(["v.copy9", "v.copy59"].map(kept), [true, false]);
    assert!(problems(&mut pair.items)[0].contains("`entity_values`"));
}
