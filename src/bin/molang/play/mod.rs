//! `molang play`

mod entity;
mod entity_flags;
mod entity_picture;
mod entity_report;
mod inputs;
mod particle;
mod picture;
mod show;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use molang_jit::pack::{Problem, Stack};
use molang_jit::play::{Floor, Library, World};
use molang_jit::{Backend, Error, Options, Value, printable};
use serde::Serialize;

use crate::draw::{Polygon, Textures};
use crate::failure::Failure;
use crate::flags::Format;
use crate::setting::Setting;
use crate::text;
use entity_flags::EntityFlags;
use inputs::Drive;
use show::Show;

/// Play a pack's entity or particle effect, and report or draw it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  molang play my_pack\n  \
    molang play vanilla my_pack --particle my:sparks --floor -1 -o sparks.gif\n  \
    molang play vanilla --entity minecraft:zombie --walk 3 --hold head=minecraft:iron_helmet -o zombie.gif\n  \
    molang play my_mod --geometry geometry.moth --texture textures/moth --play flutter -o moth.gif")]
pub struct Arguments {
    /// Folders, archives or files, of which the later wins. With no ID, what they hold is listed,
    /// unless the last is one effect's file
    #[arg(value_name = "PACK", required = true)]
    packs: Vec<PathBuf>,
    /// The subpack to read, by its folder or its name. Without it, the highest tier
    #[arg(long, value_name = "NAME")]
    subpack: Option<String>,
    #[command(flatten)]
    entity: EntityFlags,
    /// The particle effect to play
    #[arg(long, value_name = "ID", conflicts_with = "subject")]
    particle: Option<String>,
    /// How many entities or emitters
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: u32,
    /// How long to play
    #[arg(long, value_name = "S", default_value = "1", value_parser = between::<0, 3600>)]
    seconds: f64,
    /// Steps in a second
    #[arg(long, value_name = "HZ", default_value = "60", value_parser = rate)]
    rate: f64,
    /// Give an input a number, a 'quoted string', a resource or an [array]
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<Setting>,
    /// Compute an input before each step, from q.life_time, q.delta_time and the other inputs
    #[arg(long = "drive", value_name = "NAME=EXPR")]
    drives: Vec<Drive>,
    /// The height of a plane for particles to collide with
    #[arg(long, value_name = "Y", allow_negative_numbers = true, value_parser = between::<-1_000_000, 1_000_000>)]
    floor: Option<f64>,
    /// Choose the random numbers
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// What runs it. The results are the same
    #[arg(long, value_enum, default_value = "jit")]
    backend: Runner,
    /// A summary for people, or the state after the last step
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Draw it all to a .gif, or its last step to a .png
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Runner {
    Interpreter,
    #[value(alias = "batch")]
    Jit,
    Cranelift,
}

fn between<const LOW: i32, const HIGH: i32>(text: &str) -> Result<f64, String> {
    let is_within = |number: &f64| (f64::from(LOW)..=f64::from(HIGH)).contains(number);
    let number = text.parse().ok().filter(is_within);
    number.ok_or_else(|| format!("expected a number from {LOW} to {HIGH}"))
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let is_within = |rate: &f64| (0.001..=10_000.0).contains(rate);
    (text.parse().ok().filter(is_within)).ok_or("expected a number from 0.001 to 10000")
}

/// What is to be played.
#[derive(Clone, Copy)]
pub struct Cast<'a> {
    pub library: &'a Library,
    pub id: &'a str,
    pub entity: &'a EntityFlags,
    pub count: usize,
    pub seed: u64,
    pub floor: Option<f32>,
    /// Whether it is played for its picture, and not measured.
    pub is_pictured: bool,
}

impl Cast<'_> {
    fn world(&self) -> Box<dyn World> {
        self.floor
            .map_or(Box::new(()), |height| Box::new(Floor(height)))
    }
}

#[derive(Serialize)]
pub struct Event {
    pub time: f32,
    pub kind: &'static str,
    pub name: String,
}

/// Entities or emitters of one kind, on one thread.
pub trait Player: Sized {
    /// Its own part of the JSON.
    type Report: Serialize;
    /// Whether the report is of a showing as for a picture, and not of the one that is measured.
    const REPORTS_AS_PICTURED: bool = false;

    /// A picture needs two more showings, so each must be the same.
    fn start(cast: &Cast) -> Result<Self, Failure>;
    /// The names, in full, that a host would set.
    fn inputs(&self) -> Vec<String>;
    /// Sets an input of all of them, if they read it.
    fn set(&mut self, name: &str, value: &Value) -> Result<(), Error>;
    /// With `draw`, this is what `frame_us` measures.
    fn step(&mut self, seconds: f32);
    fn draw(&mut self) {}
    /// Comes between the last step and its `draw`.
    fn report(&mut self) -> Self::Report;
    fn alive(&self) -> usize;
    /// Adds the events of the last step, which ended at `time`.
    fn events(&mut self, time: f32, events: &mut Vec<Event>);
    /// Those not given yet.
    fn problems(&mut self) -> Vec<Problem>;
    /// Adds what the last `draw` shows.
    fn polygons(&mut self, textures: &mut Textures, polygons: &mut Vec<Polygon>);
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let backend = match arguments.backend {
        Runner::Interpreter => Backend::Interpreter,
        Runner::Jit => Backend::Jit,
        Runner::Cranelift => Backend::Cranelift,
    };
    let open = |paths: &[PathBuf]| {
        let mut stack = Stack::new();
        stack.set_subpack(arguments.subpack.as_deref());
        let added = paths.iter().try_for_each(|path| stack.add_path(path));
        added.map(|()| stack).map_err(refusal)
    };
    let mut stack = open(&arguments.packs)?;
    print_problems(stack.problems());
    let lone_effect = lone_effect(&arguments);
    if let ([file], Some(_)) = (&arguments.packs[..], &lone_effect)
        && let Some(pack) = pack_around(file)
    {
        stack = open(&[pack, file.clone()])?;
    }
    let options = Options::new().backend(backend);
    let library = Library::builder().options(options).build(stack);
    let library = library.map_err(refusal)?;
    let show = |id| Show::new(&library, id, &arguments);
    match (arguments.entity.id(), &arguments.particle, lone_effect) {
        (Some(id), ..) => show(id)?.perform::<entity::Entities>(),
        (_, Some(id), _) => show(id)?.perform::<particle::Emitters>(),
        (.., Some(ref id)) => show(id)?.perform::<particle::Emitters>(),
        _ if arguments.output.is_some() => {
            let message = "say what to draw, with `--entity ID` or `--particle ID`";
            Err(Failure::Usage(message.to_owned()))
        }
        _ => list(&library, arguments.format),
    }
}

/// The effect that the last of the packs is the file of.
fn lone_effect(arguments: &Arguments) -> Option<String> {
    let path = arguments.packs.last().filter(|path| path.is_file())?;
    (path.extension()).filter(|extension| extension.eq_ignore_ascii_case("json"))?;
    let library = Library::open([path]).ok()?;
    library.effects().next().map(str::to_owned)
}

/// The pack whose `particles` folder holds a file, and so has its textures and the effects it starts.
fn pack_around(file: &Path) -> Option<PathBuf> {
    let file = file.canonicalize().ok()?;
    let pack = file
        .ancestors()
        .find(|folder| folder.ends_with("particles"))?
        .parent()?;
    pack.join("manifest.json")
        .is_file()
        .then(|| pack.to_owned())
}

fn list(library: &Library, format: Format) -> Result<(), Failure> {
    let lists: [(&str, Vec<&str>); 3] = [
        ("entities", library.entities().collect()),
        ("attachables", library.attachables().collect()),
        ("particles", library.effects().collect()),
    ];
    if lists.iter().all(|(_, ids)| ids.is_empty()) {
        let message = "the packs hold no entity, attachable or particle effect";
        return Err(Failure::Usage(message.to_owned()));
    }
    if format == Format::Json {
        return print_json(&std::collections::BTreeMap::from(lists));
    }
    let mut out = io::stdout().lock();
    for (title, ids) in lists.iter().filter(|(_, ids)| !ids.is_empty()) {
        writeln!(out, "{title}:")?;
        (ids.iter()).try_for_each(|id| writeln!(out, "  {}", printable(id)))?;
    }
    Ok(())
}

fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, value).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// The library will not play what it is asked to.
pub fn refusal(error: Error) -> Failure {
    let message = error.diagnostic().message();
    Failure::Usage(match error.diagnostic().help() {
        Some(help) => format!("{message} ({help})"),
        None => message.to_owned(),
    })
}

fn print_problems(problems: &[Problem]) {
    let is_coloured = text::is_coloured(&io::stderr());
    for problem in problems {
        _ = writeln!(io::stderr(), "{}\n", problem.render(is_coloured));
    }
}

fn note(text: &str) {
    _ = writeln!(io::stderr(), "note: {}", printable(text));
}
