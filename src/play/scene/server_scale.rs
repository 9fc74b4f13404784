//! The scales that the game's server sends for Mojang's types, which their files count on.

/// For an adult and for a baby, unless the type is below.
const USUAL: [f32; 2] = [1.0, 0.5];

/// The values of `minecraft:scale` in Mojang's behaviour pack.
const OTHERS: [(&str, [f32; 2]); 12] = [
    ("armadillo", [1.0, 0.6]),
    ("camel", [1.0, 0.45]),
    ("cat", [0.8, 0.4]),
    ("dolphin", [1.0, 0.65]),
    ("happy_ghast", [1.0, 0.2375]),
    ("panda", [1.0, 0.4]),
    ("pufferfish", [1.2, 1.2]),
    ("rabbit", [0.6, 0.4]),
    ("sniffer", [1.0, 0.45]),
    ("tropicalfish", [1.3, 1.3]),
    ("turtle", [1.0, 0.16]),
    ("wither_skeleton", [1.2, 1.2]),
];

/// An adult's and a baby's, if the type is one of Mojang's.
pub(super) fn of_type(id: &str) -> Option<[f32; 2]> {
    let name = id.strip_prefix("minecraft:")?;
    Some(
        OTHERS
            .iter()
            .find(|it| it.0 == name)
            .map_or(USUAL, |it| it.1),
    )
}
