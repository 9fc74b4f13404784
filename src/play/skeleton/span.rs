//! A channel's keys as the stretches of time between them.

use crate::pack::assets::keyframe::{Key, Vector};

/// The time between two keys, or before the first or after the last.
pub(in crate::play) struct Span<'k> {
    pub start: f32,
    /// 0 before the first key and after the last.
    pub width: f32,
    pub from: &'k Vector,
    /// The key that it leads to, unless its value stays at `from`.
    pub to: Option<&'k Key>,
    /// Of a Catmull-Rom span: the values before its start and after its end.
    pub neighbours: Option<[&'k Vector; 2]>,
}

/// One more span than there are keys, of which there must be one. The span at a time is the one
/// whose index is the count of the keys up to that time.
pub(in crate::play) fn spans(keys: &[Key], loops: bool) -> impl Iterator<Item = Span<'_>> {
    let last = keys.len() - 1;
    let still = |start: f32, width: f32, from| Span {
        start,
        width,
        from,
        to: None,
        neighbours: None,
    };
    let between = move |index: usize| {
        let (start, end) = (&keys[index], &keys[index + 1]);
        let span = still(start.time, end.time - start.time, &start.post);
        if start.holds {
            return span;
        }
        let before = index.checked_sub(1).or(loops.then(|| last - 1));
        let after = Some(index + 2).filter(|&after| after <= last);
        let before = &keys[before.unwrap_or(0)].post;
        let after = keys[after.or(loops.then_some(1)).unwrap_or(last)].pre();
        Span {
            to: Some(end),
            neighbours: (start.is_smooth || end.is_smooth).then_some([before, after]),
            ..span
        }
    };
    let first = still(keys[0].time, 0.0, keys[0].pre());
    let beyond = still(keys[last].time, 0.0, &keys[last].post);
    [first]
        .into_iter()
        .chain((0..last).map(between))
        .chain([beyond])
}
