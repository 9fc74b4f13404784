//! Checks one file, piece by piece.

use std::collections::{BTreeMap, BTreeSet};

use super::declaration::folded;
use super::fields::{Arrays, misplaced_query};
use super::piece::{Piece, Rank, Role, Space};
use super::search::Trails;
use super::source::{Examiner, Verdict};
use super::table::Slot;
use super::{Checker, Origin};
use crate::api::engine::Engine;
use crate::base::diagnostic::Diagnostic;
use crate::base::dialect::Dialect;
use crate::lint::Lint;
use crate::lint::usage::Usage;
use crate::pack::names::Format;
use crate::pack::{File, Json, Molang};
use crate::syntax::path::Path;

/// A piece whose sources are being read.
struct Draft<'a> {
    piece: Piece,
    examiner: Examiner<'a>,
    arrays: Arrays,
}

impl Draft<'_> {
    /// A source's verdict, with the warnings that depend on where it stands.
    fn examine(&mut self, holder: Option<Json<'_>>, slot: Slot, source: &Molang) -> Verdict {
        let mut verdict = self.examiner.examine(source, slot);
        let (found, usage) = (&mut verdict.diagnostics, &verdict.usage);
        found.retain(|diagnostic| !self.is_of_kept_temp(diagnostic, source));
        let results = usage.results.iter();
        found.extend(results.filter_map(|result| self.arrays.wrong_resource(result, slot)));
        if self.examiner.settings.dialect != Dialect::Mochafloats {
            let role = self.piece.role;
            let is_on_server = self.piece.pack.is_behaviour || role == Role::ServerEntity;
            let misplaced = |query| misplaced_query(query, role, slot, is_on_server);
            found.extend(usage.read.iter().filter_map(misplaced));
            found.extend(holder.and_then(|holder| self.arrays.mixed.remove(&holder.span().start)));
        }
        found.sort_by_key(|diagnostic| diagnostic.span().map(|span| span.start));
        verdict
    }

    /// Whether it warns of a `temp.` name that an earlier source assigned, which the game keeps.
    fn is_of_kept_temp(&self, diagnostic: &Diagnostic, source: &Molang) -> bool {
        diagnostic.code() == Lint::UnassignedTemp.name() && {
            let name = folded(&source.text()[diagnostic.span().unwrap_or_default()]);
            let root = Path::new(&name).root().to_owned();
            self.piece.declared.contains(&(Space::Temp, root))
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn check_file(&mut self, file: &File) {
        // One for each file, so that a large pack does not reach the limit on names.
        let engine = Engine::new();
        let kept = self.links.pieces.len();
        match file.json() {
            None => {
                // Nothing says whether a `.molang` file's value is used, so it counts as a script.
                let mut draft = self.draft(Role::Unknown, "", file, &engine);
                self.check_source(&mut draft, None, Slot::Script, &Molang::whole(file));
            }
            Some(root) if file.format == Format::Blockbench => self.check_project(root, &engine),
            Some(root) => self.check_json(root, &engine),
        }
        if self.links.pieces.len() > kept {
            self.room.take(file.name().len() + file.text().len());
        }
        self.report_lack_of_room(file.name());
    }

    fn check_json(&mut self, root: Json<'_>, engine: &Engine) {
        let top = Trails::of_pack();
        for (key, value) in root.members() {
            let (role, trails) = (Role::of(key), top.member(key));
            if let Role::Animation | Role::RenderController = role {
                for (id, body) in value.members() {
                    self.check_piece(role, id, body, &trails.member(id), engine);
                }
            } else {
                let id = value.at("description/identifier").and_then(Json::as_str);
                self.check_piece(role, id.unwrap_or_default(), value, &trails, engine);
            }
        }
    }

    fn check_project(&mut self, root: Json<'_>, engine: &Engine) {
        // Other formats keep instructions for their mods where Bedrock has scripts.
        let format = root.at("meta/model_format").and_then(Json::as_str);
        let has_scripts = format.is_some_and(|format| format.starts_with("bedrock"));
        let mut draft = self.draft(Role::Unknown, "", root.file(), engine);
        Trails::of_blockbench().search(root, &mut |_, slot, source| {
            if has_scripts || slot != Slot::Lines {
                self.check_source(&mut draft, None, slot, source);
            }
        });
    }

    fn check_piece(
        &mut self,
        role: Role,
        id: &str,
        json: Json<'_>,
        trails: &Trails,
        engine: &Engine,
    ) {
        let room_before = self.room.0;
        let mut draft = self.draft(role, id, json.file(), engine);
        draft.piece.read(json, &mut self.room);
        if role == Role::RenderController {
            draft.arrays = Arrays::of(json);
            draft.examiner.options = draft.arrays.options.clone();
        }
        trails.search(json, &mut |holder, slot, source| {
            self.check_source(&mut draft, Some(holder), slot, source);
        });
        if !self.room.take(size_of::<Piece>() + id.len()) {
            return;
        }
        if !draft.piece.is_base {
            draft
                .piece
                .undeclared(&self.suggester)
                .for_each(|problem| self.listener.problem(problem));
        }
        match role.is_costly() {
            true => self.links.pieces.push(draft.piece),
            false => self.room.0 = room_before,
        }
    }

    fn draft<'e>(&self, role: Role, id: &str, file: &File, engine: &'e Engine) -> Draft<'e>
    where
        'a: 'e,
    {
        Draft {
            piece: Piece {
                role,
                id: id.to_lowercase(),
                pack: file.pack,
                rank: Rank::default(),
                is_base: self.origin == Origin::Base,
                is_in_whole_pack: self.origin == Origin::Whole,
                is_faulty: false,
                declared: BTreeSet::new(),
                needs: BTreeMap::new(),
                named_parts: BTreeMap::new(),
                other_parts: Vec::new(),
            },
            examiner: Examiner {
                settings: self.settings,
                engine,
                options: Default::default(),
            },
            arrays: Arrays::default(),
        }
    }

    fn check_source(
        &mut self,
        draft: &mut Draft<'_>,
        holder: Option<Json<'_>>,
        slot: Slot,
        source: &Molang,
    ) {
        let verdict = match draft.piece.is_base {
            true => draft.examiner.skim(source, slot),
            false => draft.examine(holder, slot, source),
        };
        if !draft.piece.is_base {
            self.has_found_something = true;
            self.listener.source(verdict.is_native);
        }
        for diagnostic in &verdict.diagnostics {
            self.listener.problem(source.problem(diagnostic));
        }
        draft.piece.is_faulty |= verdict.is_faulty;
        self.note_usage(&mut draft.piece, &verdict.usage, slot, source);
    }

    fn note_usage(&mut self, piece: &mut Piece, usage: &Usage, slot: Slot, source: &Molang) {
        let room = &mut self.room;
        let lent = match slot {
            Slot::ForEffect => Some(&mut self.links.lent_to_effects),
            Slot::ForOwner => Some(&mut self.links.lent_to_owners),
            _ => None,
        };
        let is_own = lent.is_none();
        if let Some(lent) = lent {
            lent.extend(
                usage
                    .assigned
                    .iter()
                    .filter(|name| room.take(name.len()))
                    .cloned(),
            );
        }
        for name in &usage.assigned {
            let space = if name.starts_with("temp.") {
                Space::Temp
            } else {
                Space::Variable
            };
            piece.declare(space, name, room);
        }
        for read in usage.read.iter().filter(|_| is_own) {
            let (space, is_in_argument) = match read.name.split_once('.') {
                Some(("variable", _)) => (Space::Variable, false),
                Some(("array", _)) => (Space::Array, false),
                Some(("geometry" | "material" | "texture", _)) => (Space::Resource, false),
                Some(("query", "block_state")) => (Space::BlockState, true),
                Some(("query", "property")) => (Space::Property, true),
                _ => continue,
            };
            let (name, span) = match &read.argument {
                _ if !is_in_argument => (&read.name, &read.span),
                Some((name, span)) => (name, span),
                None => continue,
            };
            piece.need(space, name, source.place_of(span.clone()), room);
        }
    }
}
