//! How an engine reaches its host's world.

use crate::ir::{CallSite, Callee};
use crate::runtime::arguments::Arguments;
use crate::runtime::calls::World;
use crate::value::Value;

/// Names the state that a host lends to an evaluation, and that its closures receive.
///
/// The state may borrow, so this trait stands for it under every lifetime. An engine with no
/// state uses `()`.
///
/// ```
/// use molang_jit::{Engine, Host};
///
/// struct Terrain<'a> {
///     heights: &'a [f32],
/// }
///
/// impl Host for Terrain<'static> {
///     type State<'a> = Terrain<'a>;
/// }
///
/// let engine = Engine::<Terrain>::builder()
///     .function("query.heightmap", |terrain, arguments| {
///         let x = arguments.first()?.number();
///         terrain.heights.get(x as usize).copied()
///     })
///     .build()?;
/// let program = engine.compile("q.heightmap(1 + 1) ?? -64")?;
///
/// let heights = vec![60.0, 61.0, 64.0];
/// let height = program.eval_with(&mut engine.context(), &mut Terrain { heights: &heights });
/// assert_eq!(height, 64.0);
/// # Ok::<(), molang_jit::Error>(())
/// ```
pub trait Host: 'static {
    /// What [`Program::eval_with`](crate::Program::eval_with) takes and closures receive.
    type State<'a>;
}

impl Host for () {
    type State<'a> = ();
}

type Function<H> = dyn Fn(&mut <H as Host>::State<'_>, &[Value]) -> Value + Send + Sync;
type ColumnFunction<H> = dyn Fn(&mut <H as Host>::State<'_>, &Arguments, &mut [f32]) + Send + Sync;
type IsAlive<H> = dyn Fn(&mut <H as Host>::State<'_>, u64) -> bool + Send + Sync;
type Ask<H> = dyn Fn(&mut <H as Host>::State<'_>, u64, &str, &[Value]) -> Value + Send + Sync;

/// The closures that need the host's state.
pub(crate) struct Closures<H: Host> {
    pub functions: Vec<Box<Function<H>>>,
    pub column_functions: Vec<Box<ColumnFunction<H>>>,
    pub log: Option<Box<Function<H>>>,
    pub is_alive: Option<Box<IsAlive<H>>>,
    pub entity_variable: Option<Box<Ask<H>>>,
    pub entity_query: Option<Box<Ask<H>>>,
}

impl<H: Host> Default for Closures<H> {
    fn default() -> Self {
        Self {
            functions: Vec::new(),
            column_functions: Vec::new(),
            log: None,
            is_alive: None,
            entity_variable: None,
            entity_query: None,
        }
    }
}

/// Closures with the state of one evaluation.
pub(crate) struct Bound<'a, 's, H: Host> {
    pub closures: &'a Closures<H>,
    pub state: &'a mut H::State<'s>,
}

impl<H: Host> World for Bound<'_, '_, H> {
    fn call(&mut self, site: &CallSite, arguments: &[Value]) -> Value {
        let closures = self.closures;
        let ask = match &site.callee {
            Callee::Function(index) => {
                return closures.functions[*index as usize](self.state, arguments);
            }
            Callee::Pure(function) => return function(arguments),
            // `call_columns` takes these.
            Callee::Columns(_) => return Value::Missing,
            Callee::Log => {
                return closures
                    .log
                    .as_ref()
                    .map(|log| log(self.state, arguments))
                    .into();
            }
            Callee::EntityVariable => &closures.entity_variable,
            Callee::EntityQuery => &closures.entity_query,
        };
        match (ask, arguments) {
            (Some(ask), [Value::Entity(entity), arguments @ ..]) => {
                ask(self.state, *entity, &site.name, arguments)
            }
            _ => Value::Missing,
        }
    }

    fn call_columns(&mut self, site: &CallSite, arguments: &Arguments, results: &mut [f32]) {
        if let Callee::Columns(index) = site.callee {
            self.closures.column_functions[index as usize](self.state, arguments, results);
        }
    }

    fn is_alive(&mut self, entity: u64) -> bool {
        self.closures
            .is_alive
            .as_ref()
            .is_none_or(|is_alive| is_alive(self.state, entity))
    }
}
