//! Groups, against their sources called one by one.

use molang_jit::{Backend, Batch, Context, Group, Options, Program, Slot};

use crate::content::{ANIMATION, ANIMATION_INPUTS, PARTICLE, PARTICLE_INPUTS};
use crate::ours::{Host, expect_backend, expect_vectorised, set_row, widths};
use crate::race::{Agreement, Contestant, Outcome, Times, race};
use crate::rows::{Input, ROWS, Rows};
use crate::table::Table;

pub const GROUP: &str = "JIT, as a group";
pub const ONE_BY_ONE: &str = "JIT, one by one";

pub fn measure() -> Outcome<Table> {
    let mut table: Table = Table::default();
    table.add("Animation", run(&ANIMATION, ANIMATION_INPUTS))?;
    table.add("Particle", run(&PARTICLE, PARTICLE_INPUTS))?;
    println!(
        "\n## Groups\n\n\
        An animation of {} channels and a particle of {} fields, on {ROWS} random rows. A row's \
        inputs are set once, and `this` only for the sources that read it. All agree in every bit.",
        ANIMATION.len(),
        PARTICLE.len()
    );
    table.print_times("ns a row, for all outputs");
    Ok(table)
}

fn run<const N: usize>(sources: &[&str], inputs: [Input; N]) -> Outcome<Times> {
    let rows: Rows<N> = Rows::new(inputs, ROWS);
    let host: Host<N> = Host::new(&rows)?;
    let mut contestants: Vec<Contestant> = vec![
        as_group(
            &host,
            "Interpreter, as a group",
            sources,
            Backend::Interpreter,
        )?,
        as_group(&host, GROUP, sources, Backend::Jit)?,
        one_by_one(&host, sources)?,
    ];
    for (bits, name) in widths() {
        contestants.push(as_batch(&host, name, sources, bits)?);
    }
    race(contestants, ROWS, sources.len())
}

fn as_group<'a, const N: usize>(
    host: &Host<'a, N>,
    name: &'static str,
    sources: &[&str],
    backend: Backend,
) -> Outcome<Contestant<'a>> {
    let options: Options = Options::new().backend(backend);
    let group: Group = host.engine.compile_group(sources, &options)?;
    expect_backend(group.info(), backend)?;
    Ok(pose_by_pose(
        host,
        name,
        sources.len(),
        move |context, pose| Ok(group.eval_into(context, pose)?),
    ))
}

fn one_by_one<'a, const N: usize>(host: &Host<'a, N>, sources: &[&str]) -> Outcome<Contestant<'a>> {
    let this: Slot = host.engine.slot("this")?;
    let mut channels: Vec<(Program, bool)> = Vec::new();
    for program in host.engine.compile_all(sources, &Options::new()) {
        let program: Program = program?;
        expect_backend(program.info(), Backend::Jit)?;
        let reads_this: bool = program.info().reads().contains(&this);
        channels.push((program, reads_this));
    }
    Ok(pose_by_pose(
        host,
        ONE_BY_ONE,
        sources.len(),
        move |context, pose| {
            for ((program, reads_this), value) in channels.iter().zip(pose) {
                if *reads_this {
                    context.set(this, *value);
                }
                *value = program.eval(context);
            }
            Ok(())
        },
    ))
}

/// Sets each row's inputs, and has `update` work out its outputs.
fn pose_by_pose<'a, const N: usize>(
    host: &Host<'a, N>,
    name: &'static str,
    outputs: usize,
    update: impl Fn(&mut Context, &mut [f32]) -> Outcome + 'a,
) -> Contestant<'a> {
    let mut context: Context = host.engine.context();
    let Host { slots, rows, .. } = *host;
    Contestant::new(name, Agreement::SameBits, move |results| {
        let columns: [&[f32]; N] = rows.columns(rows.count);
        for (row, pose) in (0..rows.count).zip(results.chunks_exact_mut(outputs)) {
            set_row(&mut context, &slots, &columns, row);
            update(&mut context, pose)?;
        }
        Ok(())
    })
}

fn as_batch<'a, const N: usize>(
    host: &Host<'a, N>,
    name: &'static str,
    sources: &[&str],
    bits: u32,
) -> Outcome<Contestant<'a>> {
    let options: Options = Options::new().max_vector_bits(bits);
    let mut batch: Batch = host.engine.compile_group(sources, &options)?.batch();
    batch.set_parallel(false);
    let Host { slots, rows, .. } = *host;
    let mut contestant: Contestant = Contestant::new(name, Agreement::SameBits, move |results| {
        let mut run: molang_jit::Rows = batch.rows(rows.count);
        for (slot, column) in slots.into_iter().zip(rows.columns(rows.count)) {
            run = run.column(slot, column);
        }
        for (index, column) in results.chunks_exact_mut(rows.count).enumerate() {
            run = run.output(index, column);
        }
        run.run()?;
        expect_vectorised(&batch)
    });
    contestant.is_by_column = true;
    Ok(contestant)
}
