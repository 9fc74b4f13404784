//! Compiling a whole pack at once.

use super::engine::Engine;
use super::group::Group;
use super::program::Program;
use crate::base::error::Error;
use crate::compile::compile_many;
use crate::ir::Shape;
use crate::ir::options::Options;
use crate::runtime::host::Host;

impl<H: Host> Engine<H> {
    /// Like [`compile_all`](Self::compile_all), for sources that each have their own options.
    pub fn compile_each<'a>(
        &self,
        sources: impl IntoIterator<Item = (impl AsRef<str>, &'a Options)>,
    ) -> Vec<Result<Program<H>, Error>> {
        let sources: Vec<_> = sources.into_iter().collect();
        let sources: Vec<(&str, &Options)> = sources
            .iter()
            .map(|(source, options)| (source.as_ref(), *options))
            .collect();
        let wanted = sources.iter().map(|(source, options)| {
            (
                (source, std::ptr::from_ref(*options)),
                self.compiler(options),
                std::slice::from_ref(source),
            )
        });
        let compiled = compile_many(wanted, Shape::Program, &self.registry.limits).into_iter();
        compiled
            .map(|compiled| Ok(Program::new(compiled?, self.closures.clone())))
            .collect()
    }

    /// Like [`compile_all`](Self::compile_all), for groups that each have their own options.
    pub fn compile_groups<'a>(
        &self,
        groups: impl IntoIterator<Item = (impl IntoIterator<Item = impl AsRef<str>>, &'a Options)>,
    ) -> Vec<Result<Group<H>, Error>> {
        let (groups, options): (Vec<Vec<_>>, Vec<&Options>) = groups
            .into_iter()
            .map(|(sources, options)| (sources.into_iter().collect(), options))
            .unzip();
        let groups: Vec<Vec<&str>> = groups
            .iter()
            .map(|sources| sources.iter().map(AsRef::as_ref).collect())
            .collect();
        let wanted = groups.iter().zip(options).map(|(sources, options)| {
            (
                (sources, std::ptr::from_ref(options)),
                self.compiler(options),
                &sources[..],
            )
        });
        let compiled = compile_many(wanted, Shape::Group, &self.registry.limits).into_iter();
        compiled
            .map(|compiled| Ok(Group::new(compiled?, self.closures.clone())))
            .collect()
    }
}
