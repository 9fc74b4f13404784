//! Our back ends as contestants, each used as a host would use it.

use molang_jit::{Backend, Batch, Context, Engine, Info, Options, Program, Role, Slot};

use crate::race::{Agreement, Contestant, Outcome};
use crate::rows::Rows;

pub const INTERPRETER: &str = "Interpreter";
pub const JIT: &str = "JIT";
pub const DIRECT: &str = "Direct call";
pub const BATCH_512: &str = "Batch, 512 bits";
pub const BATCH_256: &str = "Batch, 256 bits";
pub const BATCH_128: &str = "Batch, 128 bits";
pub const KERNELS: &str = "Batch, no generated code";
pub const SHORT_BATCHES: &str = "Batches of 16 rows";
pub const TINY_BATCHES: &str = "Batches of 4 rows";
pub const RECORDS: &str = "Batch on records";

/// The vector widths that this CPU has, widest first, with the name of the batch at each.
pub fn widths() -> Vec<(u32, &'static str)> {
    let mut widths: Vec<(u32, &str)> = Vec::new();
    #[cfg(target_arch = "x86_64")]
    {
        widths.extend(is_x86_feature_detected!("avx512vl").then_some((512, BATCH_512)));
        widths.extend(is_x86_feature_detected!("avx2").then_some((256, BATCH_256)));
    }
    widths.push((128, BATCH_128));
    widths
}

/// Every way that we run one source. The first is the reference.
pub fn contestants<'a, const N: usize>(
    source: &str,
    rows: &'a Rows<N>,
) -> Outcome<Vec<Contestant<'a>>> {
    let host: Host<N> = Host::new(rows)?;
    let interpreted: Options = Options::new().backend(Backend::Interpreter);
    let batch = |name: &'static str, options: &Options, length: usize| -> Outcome<Contestant<'a>> {
        let mut batch: Batch = host.engine.compile_with(source, options)?.batch();
        batch.set_parallel(false);
        Ok(host.batches(name, batch, length))
    };
    let mut contestants: Vec<Contestant> = vec![
        host.single_calls(INTERPRETER, source, Backend::Interpreter)?,
        host.single_calls(JIT, source, Backend::Jit)?,
        host.direct_calls(source)?,
    ];
    for (bits, name) in widths() {
        let options: Options = Options::new().max_vector_bits(bits);
        contestants.push(batch(name, &options, rows.count)?);
    }
    contestants.push(batch(KERNELS, &interpreted, rows.count)?);
    contestants.push(batch(SHORT_BATCHES, &Options::new(), 16)?);
    contestants.push(batch(TINY_BATCHES, &Options::new(), 4)?);
    contestants.push(host.on_records(source)?);
    Ok(contestants)
}

/// Refuses to time one back end under the name of another.
pub fn expect_backend(info: &Info, backend: Backend) -> Outcome {
    match info.backend() == backend {
        true => Ok(()),
        false => Err(format!("expected the {backend} to run {info:?}").into()),
    }
}

pub fn expect_vectorised(batch: &Batch) -> Outcome {
    let refusal = |reason| Err(format!("a batch ran row by row: {reason}").into());
    batch.fallback().map_or(Ok(()), refusal)
}

/// An engine, with its slots for the rows' inputs.
pub struct Host<'a, const N: usize> {
    pub engine: Engine,
    pub slots: [Slot; N],
    pub rows: &'a Rows<N>,
}

impl<'a, const N: usize> Host<'a, N> {
    pub fn new(rows: &'a Rows<N>) -> Outcome<Self> {
        let engine: Engine = Engine::new();
        let slots = rows.names.iter().map(|name| engine.slot(name));
        let slots: Vec<Slot> = slots.collect::<Result<_, _>>()?;
        Ok(Self {
            engine,
            slots: slots[..].try_into()?,
            rows,
        })
    }

    fn single_calls(
        &self,
        name: &'static str,
        source: &str,
        backend: Backend,
    ) -> Outcome<Contestant<'a>> {
        let options: Options = Options::new().backend(backend);
        let program: Program = self.engine.compile_with(source, &options)?;
        expect_backend(program.info(), backend)?;
        let mut context: Context = self.engine.context();
        let Self { slots, rows, .. } = *self;
        Ok(Contestant::new(name, Agreement::SameBits, move |results| {
            let columns: [&[f32]; N] = rows.columns(results.len());
            for (row, result) in results.iter_mut().enumerate() {
                set_row(&mut context, &slots, &columns, row);
                *result = program.eval(&mut context);
            }
            Ok(())
        }))
    }

    fn direct_calls(&self, source: &str) -> Outcome<Contestant<'a>> {
        let (mut direct, records) = (
            self.engine.compile(source)?.direct(&self.slots)?,
            self.rows.records(),
        );
        if direct.backend() != Backend::Jit {
            return Err("a direct call has no native code".into());
        }
        Ok(Contestant::new(
            DIRECT,
            Agreement::SameBits,
            move |results| {
                records
                    .iter()
                    .zip(results)
                    .for_each(|(record, result)| *result = direct.call(record));
                Ok(())
            },
        ))
    }

    /// One batch whose inputs are fields of structs of eight numbers.
    fn on_records(&self, source: &str) -> Outcome<Contestant<'a>> {
        let mut batch = self.engine.compile(source)?.batch();
        batch.set_parallel(false);
        let fields: [Role; 8] = std::array::from_fn(|field| {
            self.slots
                .get(field)
                .map_or(Role::Other, |&slot| Role::Input(slot))
        });
        let padded = |record: [f32; N]| record.into_iter().chain([0.0; 8]).take(8);
        let records: Vec<f32> = self.rows.records().into_iter().flat_map(padded).collect();
        Ok(Contestant::new(
            RECORDS,
            Agreement::SameBits,
            move |results| {
                batch
                    .rows(results.len())
                    .records(&records, &fields)
                    .output(0, results)
                    .run()?;
                expect_vectorised(&batch)
            },
        ))
    }

    /// Moves through the rows, `length` of them to a run.
    pub fn batches(&self, name: &'static str, mut batch: Batch, length: usize) -> Contestant<'a> {
        let Self { slots, rows, .. } = *self;
        Contestant::new(name, Agreement::SameBits, move |results| {
            let columns: [&[f32]; N] = rows.columns(results.len());
            for (index, results) in results.chunks_mut(length).enumerate() {
                let mut run: molang_jit::Rows = batch.rows(results.len());
                for input in 0..N {
                    let values: &[f32] = &columns[input][index * length..][..results.len()];
                    run = run.column(slots[input], values);
                }
                run.output(0, results).run()?;
            }
            expect_vectorised(&batch)
        })
    }
}

#[inline(always)]
pub fn set_row<const N: usize>(
    context: &mut Context,
    slots: &[Slot; N],
    columns: &[&[f32]; N],
    row: usize,
) {
    for input in 0..N {
        context.set(slots[input], columns[input][row]);
    }
}
