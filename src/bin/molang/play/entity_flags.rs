//! The flags that say which entity plays, and what a server would tell it.

use std::str::FromStr;

use molang_jit::play::Animation;

use super::between;

/// An item whose slot is not given takes the first of these that is free.
const SLOTS: [&str; 7] = [
    "main_hand",
    "off_hand",
    "head",
    "chest",
    "legs",
    "feet",
    "body",
];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").multiple(true))]
pub struct EntityFlags {
    /// The entity or attachable to play
    #[arg(long, value_name = "ID", group = "subject")]
    pub entity: Option<String>,
    /// A geometry of the packs: the entity's skin or, without --entity, a bare model
    #[arg(long, value_name = "ID", group = "subject")]
    pub geometry: Option<String>,
    /// That geometry's texture: a path in the packs, or a file
    #[arg(long, value_name = "PATH", requires = "geometry")]
    pub texture: Option<String>,
    /// An item for the entity, in its main hand unless a slot is given: off_hand, head, chest, legs, feet or body
    #[arg(long = "hold", value_name = "[SLOT=]ITEM", requires = "entity")]
    held: Vec<Held>,
    /// Walk forward at this many blocks a second
    #[arg(long, value_name = "SPEED", requires = "subject", allow_negative_numbers = true, value_parser = between::<-1000, 1000>)]
    pub walk: Option<f64>,
    /// Start an animation as a server does, by its short name or its identifier
    #[arg(long, value_name = "ANIMATION", requires = "subject")]
    play: Option<String>,
    /// Molang that stops it once it is true [default: q.any_animation_finished]
    #[arg(
        long,
        value_name = "EXPR",
        requires = "play",
        allow_hyphen_values = true
    )]
    stop: Option<String>,
    /// How long it then takes to fade out [default: 0]
    #[arg(long, value_name = "S", requires = "play", value_parser = between::<0, 3600>)]
    blend_out: Option<f64>,
    /// The controller that plays it: one of the entity's own, or a new one
    #[arg(long, value_name = "NAME", requires = "play")]
    controller: Option<String>,
    /// The state or the animation that the controller goes on to [default: default]
    #[arg(long, value_name = "NAME", requires = "play")]
    next_state: Option<String>,
}

#[derive(Clone)]
struct Held {
    slot: Option<String>,
    item: String,
}

impl FromStr for Held {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (slot, item) = text
            .split_once('=')
            .map_or((None, text), |(slot, item)| (Some(slot), item));
        match item.trim() {
            "" => Err("expected ITEM or SLOT=ITEM"),
            item => Ok(Self {
                slot: slot.map(|it| it.trim().to_owned()),
                item: item.to_owned(),
            }),
        }
    }
}

impl EntityFlags {
    /// The identifier of what plays, if these flags name anything.
    pub fn id(&self) -> Option<&String> {
        self.entity.as_ref().or(self.geometry.as_ref())
    }

    /// Each item, after its slot.
    pub fn items(&self) -> Result<Vec<(&str, &str)>, &'static str> {
        // A slot may be spelled as commands do: `slot.weapon.mainhand`.
        let plain = |slot: &str| {
            slot.rsplit('.')
                .next()
                .map(|it| it.replace('_', "").to_ascii_lowercase())
        };
        let is_named = |slot: &str| {
            self.held
                .iter()
                .flat_map(|it| &it.slot)
                .any(|it| plain(it) == plain(slot))
        };
        let mut free = SLOTS.into_iter().filter(|slot| !is_named(slot));
        let placed = self.held.iter().map(|it| {
            Some((
                it.slot.as_deref().or_else(|| free.next())?,
                it.item.as_str(),
            ))
        });
        placed
            .collect::<Option<_>>()
            .ok_or("there are more items to hold than slots")
    }

    pub fn animation(&self) -> Option<Animation<'_>> {
        let animation =
            Animation::new(self.play.as_ref()?).blend_out(self.blend_out.unwrap_or(0.0) as f32);
        let animation = self
            .stop
            .as_ref()
            .map_or(animation, |it| animation.stop_when(it));
        let animation = self
            .controller
            .as_ref()
            .map_or(animation, |it| animation.controller(it));
        Some(
            self.next_state
                .as_ref()
                .map_or(animation, |it| animation.next_state(it)),
        )
    }
}
