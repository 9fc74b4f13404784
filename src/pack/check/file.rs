//! Checks one file: its definitions as assets, and the server's and Blockbench's Molang by its paths.

use super::Checker;
use super::declaration::folded;
use super::fields::{ArrayTypes, Host, misplaced_query};
use super::links::Origin;
use super::matcher::PathMatcher;
use super::names::{Key, Names, Space};
use super::source::SourceChecker;
use super::table::Content;
use crate::api::engine::Engine;
use crate::base::diagnostic::{Diagnostic, quoted};
use crate::base::dialect::Dialect;
use crate::ir::options::Options;
use crate::lint::Lint;
use crate::lint::usage::Usage;
use crate::pack::assets::Purpose;
use crate::pack::names::Format;
use crate::pack::{File, Json, Molang, Problem, definitions};
use crate::syntax::path::Path;

/// What a source counts as at least, towards the `work` limit.
const LEAST_SOURCE_BYTES: usize = 32;

/// One definition, or one other part of a file, whose sources are being checked.
pub(super) struct Unit<'a> {
    engine: &'a Engine,
    host: Host,
    pub names: Names,
    /// These two are about a render controller's arrays.
    pub options: Options,
    pub array_types: ArrayTypes,
    /// For an effect, the warnings about `temp.` names that whatever starts it may assign.
    pub temps: Option<Vec<(String, Problem)>>,
}

impl<'a> Unit<'a> {
    pub fn new(engine: &'a Engine, host: Host) -> Self {
        Self {
            engine,
            host,
            names: Names::default(),
            options: Options::new(),
            array_types: ArrayTypes::default(),
            temps: None,
        }
    }
}

impl Checker<'_> {
    pub(super) fn check_file(&mut self, file: &File) {
        // One for each file, so that a large pack does not reach the limit on names.
        let engine = Engine::new();
        let Some(root) = file.json() else {
            // Nothing says whether a `.molang` file's value is used, so it counts as a script.
            let (unit, source) = (&mut Unit::new(&engine, Host::Unknown), Molang::whole(file));
            self.check_source(unit, &source, Purpose::Script, Content::Value);
            return;
        };
        if file.format == Format::Blockbench {
            return self.check_project(root, &engine);
        }
        for problem in definitions::problems(file).filter(|_| self.origin != Origin::Base) {
            self.has_found_something = true;
            self.output.report(problem);
        }
        let found = definitions::search(file);
        if !found.is_empty() {
            self.links.definition_bytes += file.text().len();
            self.memory
                .take((file.name().len() + file.text().len()) as u64);
        }
        for nodes in found {
            if !self.output.has_stopped() {
                self.check_definition(nodes.in_file(file), &engine);
            }
        }
        for (key, value) in root.members() {
            // An entity with a description is a definition, and has been checked as one.
            if key != "minecraft:entity" || value.get("description").is_none() {
                self.check_server_part(key, value, &engine);
            }
        }
    }

    fn check_project(&mut self, root: Json<'_>, engine: &Engine) {
        // Other formats keep instructions for their mods where Bedrock has scripts.
        let format = root.at("meta/model_format").and_then(Json::as_str);
        let has_scripts = format.is_some_and(|format| format.starts_with("bedrock"));
        let mut unit = Unit::new(engine, Host::Unknown);
        PathMatcher::of_blockbench().search(root, &mut |content, source| match content {
            Content::Lines if !has_scripts => {}
            Content::Lines => _ = self.check_source(&mut unit, source, Purpose::Script, content),
            _ => _ = self.check_source(&mut unit, source, Purpose::Value, content),
        });
    }

    /// A block, an item, a feature or the like, which nothing else refers to by name.
    fn check_server_part(&mut self, key: &str, json: Json<'_>, engine: &Engine) {
        let host = match key {
            "minecraft:biome" | "minecraft:feature_rules" | "minecraft:conditional_list" => {
                Host::WorldGeneration
            }
            _ if key.ends_with("_feature") => Host::WorldGeneration,
            _ if key == "minecraft:entity" || json.file().pack.is_behaviour => Host::Server,
            _ => Host::Client,
        };
        let (mut unit, memory) = (Unit::new(engine, host), self.memory);
        self.check_by_paths(&mut unit, key, json);
        if key == "minecraft:block" {
            let states = ["description/states", "description/properties"].map(|it| json.at(it));
            for (name, _) in states.into_iter().flatten().flat_map(Json::members) {
                unit.names
                    .declare(Space::BlockState, name, &mut self.memory);
            }
            let setters = ["set_block_state", "set_block_property"];
            self.need_set_names(&mut unit, json.get("events"), &setters, Space::BlockState);
            self.report_undeclared(
                &unit.names,
                Space::BlockState,
                "this block declares no state",
            );
        }
        if !self.memory.has_run_out() {
            self.memory = memory;
        }
    }

    pub(super) fn check_by_paths(&mut self, unit: &mut Unit<'_>, key: &str, json: Json<'_>) {
        PathMatcher::of_pack()
            .member(key)
            .search(json, &mut |content, source| {
                self.check_source(unit, source, Purpose::Value, content);
            });
    }

    /// Needs each key of the objects under `setters`, at any depth of some events.
    pub(super) fn need_set_names(
        &mut self,
        unit: &mut Unit<'_>,
        events: Option<Json<'_>>,
        setters: &[&str],
        space: Space,
    ) {
        for element in events.into_iter().flat_map(Json::elements) {
            self.need_set_names(unit, Some(element), setters, space);
        }
        for (key, value) in events.into_iter().flat_map(Json::members) {
            if !setters.contains(&key) {
                self.need_set_names(unit, Some(value), setters, space);
                continue;
            }
            for (name, json) in value.members() {
                unit.names
                    .need(space, name, json.key_place(), &mut self.memory);
            }
        }
    }

    /// Warns of the names of one space that only their own definition can declare. Traits bring
    /// those of `minecraft:`.
    pub(super) fn report_undeclared(&mut self, names: &Names, space: Space, message: &str) {
        if self.origin == Origin::Base || self.memory.has_run_out() {
            return;
        }
        for (key, place) in names.needed.iter().filter(|(key, _)| key.space == space) {
            if !names.declared.contains(key) && !key.name.starts_with("minecraft:") {
                let message = format!("{message} {}", quoted(&key.name));
                let warning = place.warning(Lint::UndeclaredName.name(), message);
                let help = self
                    .links
                    .suggester
                    .suggest(&key.name, names.declared_in(space));
                self.output.report(warning.with_any_help(help));
            }
        }
    }

    /// Compiles and lints a source, and adds its names to the unit's. A base's is only parsed.
    pub(super) fn check_source(
        &mut self,
        unit: &mut Unit<'_>,
        source: &Molang,
        purpose: Purpose,
        content: Content,
    ) -> Usage {
        // A plain JSON number is no source.
        if self.output.has_stopped() || source.constant().is_some() {
            return Usage::default();
        }
        let checker = SourceChecker {
            settings: &self.settings,
            engine: unit.engine,
            options: &unit.options,
            purpose,
            content,
        };
        let verdict = match self.origin {
            Origin::Base => checker.parse(source),
            _ => checker.check(source),
        };
        if self.origin != Origin::Base {
            self.has_found_something = true;
            self.output.listener.source(verdict.is_native);
            let mut found = verdict.diagnostics;
            found.extend(self.field_warnings(unit, &verdict.usage, purpose, content));
            found.sort_by_key(|diagnostic| diagnostic.span().map(|span| span.start));
            found
                .iter()
                .for_each(|diagnostic| self.report_in_source(unit, source, diagnostic));
        }
        self.spend(
            source.text().len().max(LEAST_SOURCE_BYTES) * verdict.passes,
            &source.place(),
        );
        unit.names.is_faulty |= verdict.is_faulty;
        unit.names.add_assigned(&verdict.usage, &mut self.memory);
        match purpose {
            Purpose::EffectScript => self
                .links
                .for_effects
                .add_assigned(&verdict.usage, &mut self.memory),
            Purpose::OwnerScript => self
                .links
                .for_owners
                .add_assigned(&verdict.usage, &mut self.memory),
            _ => unit
                .names
                .add_read(&verdict.usage, source, &mut self.memory),
        }
        verdict.usage
    }

    /// The warnings that depend on where a source stands.
    fn field_warnings(
        &self,
        unit: &Unit<'_>,
        usage: &Usage,
        purpose: Purpose,
        content: Content,
    ) -> Vec<Diagnostic> {
        let results = usage.results.iter();
        let wrong = results.filter_map(|result| unit.array_types.wrong_resource(result, purpose));
        let queries = usage
            .read
            .iter()
            .filter(|_| self.settings.dialect != Dialect::Mochafloats);
        let misplaced = queries.filter_map(|query| misplaced_query(query, unit.host, content));
        wrong.chain(misplaced).collect()
    }

    /// The game keeps `temp.` names from one source to the next, and hands them to a new effect.
    fn report_in_source(&mut self, unit: &mut Unit<'_>, source: &Molang, diagnostic: &Diagnostic) {
        let problem = source.problem(diagnostic);
        if diagnostic.lint() != Some(Lint::UnassignedTemp) {
            return self.output.report(problem);
        }
        let name = folded(&source.text()[diagnostic.span().unwrap_or_default()]);
        let key = Key::new(Space::Temp, Path::new(&name).root());
        match &mut unit.temps {
            _ if unit.names.declared.contains(&key) => {}
            Some(temps) if self.memory.take(2 * name.len() as u64) => {
                temps.push((key.name, problem))
            }
            _ => self.output.report(problem),
        }
    }
}
