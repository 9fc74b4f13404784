//! A small world behind queries, `->` and `for_each`, and a render controller that picks a texture.

use molang_jit::{Context, Engine, Error, Host, Options, Program, Value};

struct Animal {
    x: f32,
    is_alive: bool,
    context: Context,
}

/// What a wolf's expressions can see. It borrows the game's data for one evaluation.
struct Scene<'a> {
    animals: &'a [Animal],
    /// Where the entity being evaluated is.
    x: f32,
}

impl Host for Scene<'static> {
    type State<'a> = Scene<'a>;
}

impl Scene<'_> {
    fn animal(&self, entity: u64) -> Option<&Animal> {
        self.animals.get(entity as usize)
    }

    fn nearby(&self, radius: f32) -> Value {
        let near = self
            .animals
            .iter()
            .zip(0..)
            .filter(|(animal, _)| (animal.x - self.x).abs() <= radius);
        Value::array(near.map(|(_, entity)| Value::Entity(entity)))
    }
}

fn wolf_engine() -> Result<Engine<Scene<'static>>, Error> {
    Engine::<Scene>::builder()
        .function("query.get_nearby_entities", |scene, arguments| {
            Some(scene.nearby(arguments.first()?.number()))
        })
        .entity_is_alive(|scene, entity| scene.animal(entity).is_some_and(|animal| animal.is_alive))
        .entity_variable(|scene, entity, name| {
            Some(scene.animal(entity)?.context.public_value(name))
        })
        .entity_query(|scene, entity, name, _| match name {
            "query.position" => Some(scene.animal(entity)?.x),
            _ => None,
        })
        .log(|_, value| println!("  the wolf smells a sheep at {value}"))
        .build()
}

/// Sheep have an engine of their own, and show other entities only their wool.
fn flock() -> Result<Vec<Animal>, Error> {
    let engine: Engine = Engine::new();
    let sheep = |(x, wool, is_alive): (f32, f32, bool)| {
        let mut context: Context = engine.context();
        context.set_value("variable.wool", wool)?;
        context.set_public("variable.wool", true)?;
        Ok(Animal {
            x,
            is_alive,
            context,
        })
    };
    [(2.0, 1.0, true), (3.0, 5.0, false), (7.0, 2.0, true)]
        .into_iter()
        .map(sheep)
        .collect()
}

fn main() -> Result<(), Error> {
    let engine: Engine<Scene> = wolf_engine()?;
    let sniff: Program<Scene> = engine.compile(
        "v.appetite = 0;
         for_each(t.sheep, q.get_nearby_entities(v.range ?? 4), {
             q.log(t.sheep->q.position(0));
             v.appetite = v.appetite + t.sheep->v.wool;
         });",
    )?;
    let controller: Options = Options::new().array(
        "array.moods",
        ["texture.calm", "texture.keen", "texture.ravenous"],
    )?;
    let texture: Program<Scene> =
        engine.compile_with("array.moods[math.min(v.appetite, 2)]", &controller)?;

    let animals: Vec<Animal> = flock()?;
    let mut wolf: Context = engine.context();
    for x in [-9.0, 0.0, 4.0] {
        let mut scene: Scene = Scene {
            animals: &animals,
            x,
        };
        println!("at {x}:");
        sniff.eval_value_with(&mut wolf, &mut scene)?;
        println!(
            "  it is drawn with {}",
            texture.eval_value_with(&mut wolf, &mut scene)?
        );
    }
    Ok(())
}
