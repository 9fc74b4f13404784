//! What the targets that take whole packs share.

mod calls;
mod input;
mod memory;
mod mutator;
mod playing;
mod repetition;

pub use calls::Calls;
pub use input::Input;
pub use mutator::mutate;
pub use playing::{Record, play_twice};

/// Hands libFuzzer a mutator's result, unless it is too long. Gives the length of what `data` holds then.
pub fn replace(data: &mut [u8], len: usize, max_len: usize, new: &[u8]) -> usize {
    if new.len() > max_len {
        return len.min(max_len);
    }
    data[..new.len()].copy_from_slice(new);
    new.len()
}
