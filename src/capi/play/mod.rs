//! Packs, entities and particles.

mod input;
mod names;
mod problem;

// The header lists functions in the order of these modules, so each is a group of its own.

mod bytes;

mod stack;

mod limit;

mod library;

mod files;

mod check;

mod herd;

mod variables;

mod geometry;

mod look;

mod animation;

mod skin;

mod event;

mod saving;

mod world;

mod particles;

mod emitter;

mod drawing;

mod material;

mod scene;

mod scene_entity;

mod scene_emitter;

mod scene_output;

use super::arena::List;

/// Asserts that a struct of C's has the layout of the library's, so that arrays are lent in place.
macro_rules! mirrors {
    ($ours:ty, $theirs:ty, $($field:ident),*) => {
        const _: () = {
            assert!(size_of::<$ours>() == size_of::<$theirs>());
            assert!(align_of::<$ours>() == align_of::<$theirs>());
            $(assert!(std::mem::offset_of!($ours, $field) == std::mem::offset_of!($theirs, $field));)*
        };

        impl super::Mirrored for $theirs {
            type Mirror = $ours;
        }
    };
}
use mirrors;

/// A type of the library's that C reads under another name.
trait Mirrored {
    type Mirror;
}

fn in_place<T: Mirrored>(items: &[T]) -> List<T::Mirror> {
    let List { start, count } = List::of(items);
    let start = start.cast();
    List { start, count }
}
