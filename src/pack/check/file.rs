//! Checks one file, piece by piece.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::{Arrays, misplaced_query};
use super::piece::{Piece, Role, Space};
use super::search::Trails;
use super::source::{Examiner, Verdict};
use super::table::Slot;
use super::{Checker, Origin};
use crate::api::engine::Engine;
use crate::base::dialect::Dialect;
use crate::lint::Lint;
use crate::lint::usage::Usage;
use crate::pack::definitions::Rank;
use crate::pack::names::Format;
use crate::pack::{File, Json, Molang};

/// A piece whose sources are being read.
struct Draft<'a> {
    piece: Piece,
    examiner: Examiner<'a>,
    arrays: Arrays,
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
            false => {
                let mut verdict = draft.examiner.examine(source, slot);
                self.report(&mut verdict, draft, holder, slot, source);
                verdict
            }
        };
        draft.piece.is_faulty |= verdict.is_faulty;
        self.note_usage(&mut draft.piece, &verdict.usage, slot, source);
    }

    /// Hands on a source's diagnostics, with those that depend on where it stands.
    fn report(
        &mut self,
        verdict: &mut Verdict,
        draft: &mut Draft<'_>,
        holder: Option<Json<'_>>,
        slot: Slot,
        source: &Molang,
    ) {
        let Verdict {
            diagnostics, usage, ..
        } = verdict;
        let Draft { piece, arrays, .. } = draft;
        // The game keeps a `temp.` name from one source to the next.
        diagnostics.retain(|diagnostic| {
            let at = |span: std::ops::Range<usize>| {
                usage
                    .read
                    .binary_search_by_key(&span.start, |read| read.span.start)
                    .ok()
            };
            let is_kept = |index: usize| {
                piece
                    .declared
                    .contains(&(Space::Temp, usage.read[index].name.clone()))
            };
            diagnostic.lint() != Some(Lint::UnassignedTemp)
                || !diagnostic.span().and_then(at).is_some_and(is_kept)
        });
        diagnostics.extend(
            usage
                .results
                .iter()
                .filter_map(|result| arrays.wrong_resource(result, slot)),
        );
        if self.settings.dialect != Dialect::Mochafloats {
            let is_on_server = piece.pack.is_behaviour || piece.role == Role::ServerEntity;
            let misplaced = |query| misplaced_query(query, piece.role, slot, is_on_server);
            diagnostics.extend(usage.read.iter().filter_map(misplaced));
            diagnostics.extend(holder.and_then(|holder| arrays.mixed.remove(&holder.span().start)));
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.span().map(|span| span.start));
        self.has_found_something = true;
        self.listener.source(verdict.is_native);
        for diagnostic in &verdict.diagnostics {
            self.listener.problem(source.problem(diagnostic));
        }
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
