//! Which temporaries must be kept for the sake of the effects that something starts.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::context::BuildContext;
use crate::pack::assets::Effect;
use crate::play::Library;

/// The temporaries that some effects, or any that those start, may read before assigning them.
/// `known` may answer for an effect and all that it starts.
pub(in crate::play) fn temporaries_of_effects<'a>(
    library: &Library,
    ids: impl IntoIterator<Item = &'a str>,
    known: impl Fn(&str) -> Option<&'a BTreeSet<String>>,
) -> BTreeSet<String> {
    let mut pending: Vec<Arc<str>> = ids.into_iter().map(Arc::from).collect();
    let (mut names, mut seen) = (BTreeSet::new(), HashSet::default());
    while let Some(id) = pending.pop() {
        let asset = library.stack().asset::<Effect>(&id);
        let Some(asset) = asset.filter(|it| seen.insert(it.id.lower.clone())) else {
            continue;
        };
        if let Some(known) = known(&asset.id.written) {
            names.extend(known.iter().cloned());
            continue;
        }
        let sources = asset.sources.iter().map(|source| &*source.molang);
        names.extend(BuildContext::inherited_temporaries(library, sources));
        for event in &asset.events {
            event.walk(&mut |node| {
                pending.extend(node.child.iter().map(|it| it.effect.written.clone()))
            });
        }
    }
    names
}
