//! A scene whose handles can be compared with another's.

use std::ops::{Deref, DerefMut};

use molang_jit::play::ParticleEventKind;
use molang_jit::{Error, Value};

use super::*;

/// No scene accepts another's handles, so this one numbers its emitters as it meets them.
pub struct Scene {
    inner: Particles,
    met: Vec<Emitter>,
}

#[derive(Debug, PartialEq)]
pub struct Event {
    pub kind: ParticleEventKind,
    pub name: String,
    pub position: [f32; 3],
    pub emitter: Emitter,
}

impl Scene {
    pub fn new(library: &Library) -> Self {
        let (inner, met) = (library.particles(), Vec::new());
        Self { inner, met }
    }

    /// The scene's own handle for a numbered emitter.
    pub fn own(&self, emitter: Emitter) -> Emitter {
        self.met[emitter.id() as usize]
    }

    fn numbered(&mut self, own: Emitter) -> Emitter {
        let known = self.met.iter().rposition(|&it| it == own);
        Emitter::from_id(known.unwrap_or_else(|| {
            self.met.push(own);
            self.met.len() - 1
        }) as u64)
    }

    pub fn start(&mut self, id: &str, at: impl Into<Placement>) -> Result<Emitter, Error> {
        self.inner.start(id, at).map(|it| self.numbered(it))
    }

    pub fn emit(&mut self, id: &str, at: impl Into<Placement>) -> Result<Emitter, Error> {
        self.inner.emit(id, at).map(|it| self.numbered(it))
    }

    pub fn set_value(
        &mut self,
        it: Emitter,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        self.inner.set_value(self.own(it), name, value)
    }

    pub fn ask(&mut self, emitter: Emitter, count: u32) {
        self.inner.ask(self.own(emitter), count);
    }

    pub fn place(&mut self, emitter: Emitter, at: impl Into<Placement>) {
        self.inner.place(self.own(emitter), at);
    }

    pub fn stop(&mut self, emitter: Emitter) {
        self.inner.stop(self.own(emitter));
    }

    pub fn remove(&mut self, emitter: Emitter) {
        self.inner.remove(self.own(emitter));
    }

    pub fn is_alive(&self, emitter: Emitter) -> bool {
        self.inner.is_alive(self.own(emitter))
    }

    pub fn list(&mut self, camera: &Camera) -> Vec<Particle> {
        let mut particles = self.inner.list(camera);
        for particle in &mut particles {
            particle.emitter = self.numbered(particle.emitter);
        }
        particles
    }

    pub fn events(&mut self) -> Vec<Event> {
        let events = self.inner.events().to_vec().into_iter();
        Vec::from_iter(events.map(|event| Event {
            kind: event.kind(),
            name: event.name().to_owned(),
            position: event.position(),
            emitter: self.numbered(event.emitter()),
        }))
    }
}

impl Deref for Scene {
    type Target = Particles;

    fn deref(&self) -> &Particles {
        &self.inner
    }
}

impl DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut Particles {
        &mut self.inner
    }
}
