//! What the render controllers choose.

use foldhash::HashMap;

use super::Lowering;
use super::answers::{Locals, Scope};
use crate::ir::compose::{Any, Composer, Number};
use crate::play::entities::model::render::{Layer, fits};
use crate::play::entities::model::source::{Source, Traits};
use crate::play::entities::program::{Drawing, Outlet};
use crate::value::Value;
use crate::value::cell::Cell;

impl Layer {
    /// Of its condition and its geometry.
    fn choosing(&self) -> Traits {
        Traits::of(self.condition.iter().chain(&self.geometry))
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn drawing_traits(&self) -> Traits {
        let traits = |layer: &Layer| layer.choosing() + layer.traits();
        self.model.layers.iter().map(traits).sum()
    }

    pub(super) fn drawings(&mut self) -> Vec<Drawing> {
        let mut drawings = Vec::new();
        // Without assignments, all choices can share one function, ahead of the gates.
        let is_free = !self.drawing_traits().assigns;
        let layers = &self.model.layers;
        let mut chosen: Vec<Option<Outlet>> = (layers.iter())
            .map(|layer| is_free.then(|| self.choose(layer)))
            .collect();
        if is_free {
            self.settle_figure(chosen.iter().flatten().copied().collect());
        }
        for (layer, figure) in layers.iter().zip(&mut chosen) {
            let figure = *figure.get_or_insert_with(|| self.choose(layer));
            let candidates = self.candidates(layer);
            let bones = candidates
                .iter()
                .map(|&it| self.model.shapes[it].joints.len() + 1);
            let rules = 1 + layer.materials.len() + layer.visibility.len();
            // Matching a wildcard is charged for, though it leaves no instruction.
            let matching = bones.sum::<usize>().saturating_mul(rules) / 8;
            if self.has_room(layer.traits().size + matching, &layer.place) {
                self.instructions += matching;
                let is_usual = self.usually_holds(layer.condition.as_ref());
                let gate = if is_usual {
                    Outlet::number(1.0)
                } else {
                    figure
                };
                self.gated(gate, layer.traits(), |this| {
                    drawings.push(this.drawing(layer, figure, &candidates));
                });
            }
        }
        if !is_free {
            self.settle_figure(chosen.into_iter().flatten().collect());
        }
        drawings
    }

    /// Finds the geometry ahead of the render controllers, unless that would repeat an effect.
    pub(super) fn foresee_figure(&mut self) {
        let layers = &self.model.layers;
        let mut sources = layers
            .iter()
            .flat_map(|it| it.condition.iter().chain(&it.geometry));
        if self.model.shapes.len() > 1 {
            self.figure = Outlet::Column(self.figure_column());
            if sources.all(|source| source.expression.is_pure()) {
                let figures = layers.iter().map(|layer| self.choose(layer)).collect();
                self.settle_figure(figures);
            }
        }
    }

    pub(super) fn figure_column(&mut self) -> u32 {
        let default = Cell::from(self.model.default_shape() as f32);
        self.saved_as("<geometry>", default)
    }

    /// The entity's own geometry is the first that is drawn.
    fn settle_figure(&mut self, figures: Vec<Outlet>) {
        let default = self.c.constant(self.model.default_shape() as f32);
        let first = figures.into_iter().rev().fold(default, |later, figure| {
            let figure = self.get(figure);
            figure.gt(0.0).select(figure - 1.0, later)
        });
        let mut candidates = self.model.layers.iter().flat_map(|it| self.candidates(it));
        let is_default = candidates.all(|shape| shape == self.model.default_shape());
        self.figure = match (first.known(), self.figure) {
            (Some(known), Outlet::Constant(_)) => Outlet::number(known),
            (_, Outlet::Constant(_)) if is_default => self.figure,
            _ => {
                let slot = self.figure_column();
                self.c.set(slot, first);
                Outlet::Column(slot)
            }
        };
        self.refresh_skeletal();
    }

    /// The number of the figure that a layer draws, from 1, or 0.
    fn choose(&mut self, layer: &Layer) -> Outlet {
        let (c, scope) = (self.c, Scope::default());
        self.in_order(layer.choosing(), |this| {
            let is_shown = match &layer.condition {
                Some(condition) => this.evaluate(condition, &scope).is_true(),
                None => c.constant_truth(true),
            };
            let figure = || match &layer.geometry {
                Some(geometry) => {
                    let resource = this.evaluate(geometry, &scope);
                    this.figure_of(c, resource)
                }
                None => c.constant(0.0),
            };
            let figure = c.choose(is_shown, figure, || c.constant(0.0));
            this.result(figure.any(), Cell::ZERO)
        })
    }

    fn figure_of<'c>(&self, c: &'c Composer, resource: Any<'c>) -> Number<'c> {
        let names = self.model.shape_names.iter();
        names.fold(c.constant(0.0), |so_far, (name, shape)| {
            let cell = self.cx.engine.cell(Value::resource(name));
            let is_it = cell.map_or(c.constant_truth(false), |cell| resource.is(cell));
            is_it.select(*shape as f32 + 1.0, so_far)
        })
    }

    /// The shapes that a layer may draw.
    pub(super) fn candidates(&self, layer: &Layer) -> Vec<usize> {
        let Some(geometry) = &layer.geometry else {
            return Vec::new();
        };
        let trial = Composer::default();
        match self
            .figure_of(&trial, trial.evaluate(&geometry.expression))
            .known()
        {
            Some(number) => (number as usize).checked_sub(1).into_iter().collect(),
            None => (0..self.model.shapes.len()).collect(),
        }
    }

    fn drawing(&mut self, layer: &Layer, figure: Outlet, candidates: &[usize]) -> Drawing {
        let (c, scope) = (self.c, Scope::default());
        let mut drawing = Drawing {
            id: layer.id.clone(),
            figure,
            textures: Vec::new(),
            parts: HashMap::default(),
            numbers: Vec::new(),
            ignores_lighting: layer.ignores_lighting,
        };
        c.when(self.get(figure).gt(0.0), || {
            let mut resource = |source: &Source| {
                let value = self.evaluate(source, &scope);
                self.result(value, Cell::UNSET)
            };
            drawing.textures = layer.textures.iter().map(&mut resource).collect();
            let materials: Vec<Outlet> = layer.materials.iter().map(|it| resource(&it.1)).collect();
            let visibility = layer.visibility.iter().map(|(_, source)| {
                let is_visible = self.evaluate(source, &scope).is_true();
                self.result(is_visible.number().any(), Cell::ZERO)
            });
            let visibility: Vec<Outlet> = visibility.collect();
            for &shape in candidates {
                let parts = self.model.shapes[shape]
                    .geometry
                    .bones()
                    .iter()
                    .map(|bone| {
                        let name = bone.name().to_ascii_lowercase();
                        let last = |rules: &[(String, Source)], outlets: &[Outlet]| {
                            Some(outlets[rules.iter().rposition(|it| fits(&it.0, &name))?])
                        };
                        [
                            last(&layer.materials, &materials)
                                .unwrap_or(Outlet::Constant(Cell::UNSET)),
                            last(&layer.visibility, &visibility).unwrap_or(Outlet::number(1.0)),
                        ]
                    });
                drawing.parts.insert(shape, parts.collect());
            }
            for &(default, ref source) in &layer.numbers {
                let locals = Locals {
                    this: Some(c.constant(default)),
                    lerp_time: None,
                };
                let value = source
                    .as_ref()
                    .map(|it| self.evaluate_with(it, &scope, locals));
                let value = value.map_or(c.constant(default), Any::number);
                (drawing.numbers).push(self.result(value.any(), Cell::from(default)));
            }
        });
        drawing
    }
}
