//! Many entities, posed by the animations of one file.

use molang_jit::Engine;

use crate::animation::Animation;
use crate::game::Game;
use crate::playback::Result;
use crate::playback::comparison::Scene;
use crate::playback::json::File;
use crate::playback::table::{Column, Route, Table};
use crate::pose::Pose;

/// The keys of an animation or a bone that this example does not play.
const SKIPPED: [&str; 6] = [
    "loop_delay",
    "particle_effects",
    "relative_to",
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
            let animation: Animation = Animation::compile(&node, &mut pose, &mut table)?;
            animations.push((name.to_owned(), animation));
            let bones = node.get("bones")?.members()?.into_iter();
            for part in bones.map(|(_, bone)| bone).chain([node]) {
                let has = |key: &&str| part.value.get(key).is_some();
                skipped.extend(SKIPPED.into_iter().filter(has).map(str::to_owned));
            }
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
