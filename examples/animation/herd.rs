//! Many entities, posed by the animations of one file.

use molang_jit::Engine;

use crate::animation::Animation;
use crate::game::Game;
use crate::host::Result;
use crate::host::comparison::Scene;
use crate::host::json::{File, Node};
use crate::host::table::{Column, Route, Table};
use crate::pose::Pose;

/// The keys of an animation that this example does not play.
const SKIPPED: [&str; 5] = [
    "loop_delay",
    "particle_effects",
    "sound_effects",
    "start_delay",
    "timeline",
];

pub struct Herd {
    pub table: Table,
    pub pose: Pose,
    /// In the file's order, which is the order in which they apply.
    pub animations: Vec<(String, Animation)>,
    pub skipped: Vec<String>,
    anim_time: Column,
    game: Game,
}

impl Herd {
    pub fn load(file: &File, engine: &Engine, route: Route, entities: usize) -> Result<Self> {
        let mut table: Table = Table::new(engine, &file.options, route);
        table.resize(entities);
        let anim_time: Column = table.named("query.anim_time")?;
        let mut game: Game = Game::new(&mut table)?;

        let mut pose: Pose = Pose::default();
        let mut animations: Vec<(String, Animation)> = Vec::new();
        let mut skipped: Vec<String> = Vec::new();
        for (name, node) in file.root().require("animations")?.members()? {
            animations.push((
                name.to_owned(),
                Animation::compile(&node, &mut pose, &mut table)?,
            ));
            skipped.extend(skipped_keys(&node)?.into_iter().map(str::to_owned));
        }
        game.populate(&mut table, animations.len());
        Ok(Self {
            table,
            pose,
            animations,
            skipped,
            anim_time,
            game,
        })
    }
}

fn skipped_keys(animation: &Node) -> Result<Vec<&'static str>> {
    let has = |node: &Node, key: &str| node.value.get(key).is_some();
    let mut keys: Vec<&str> = SKIPPED
        .into_iter()
        .filter(|key| has(animation, key))
        .collect();
    let bones = animation.get("bones")?.members()?;
    keys.extend(
        bones
            .iter()
            .any(|(_, bone)| has(bone, "relative_to"))
            .then_some("relative_to"),
    );
    Ok(keys)
}

impl Scene for Herd {
    fn step(&mut self) -> Result<()> {
        self.game.step(&mut self.table);
        self.pose.reset(&mut self.table);
        for (index, (_, animation)) in self.animations.iter_mut().enumerate() {
            animation.advance(&mut self.table, self.anim_time, self.game.wants(index))?;
            animation.apply(&mut self.table, &self.pose)?;
        }
        Ok(())
    }

    fn tables(&mut self) -> Vec<&mut Table> {
        vec![&mut self.table]
    }
}
