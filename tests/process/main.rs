//! The library and its process: allocations, mappings, page protections and stacks. Some are the
//! whole process's, so the tests have a binary of their own and take turns.
#![cfg(all(feature = "jit", target_os = "linux"))]
#![allow(unsafe_code)]

#[cfg(feature = "play")]
mod entities;
#[cfg(feature = "play")]
mod particles;
#[cfg(feature = "play")]
mod scene;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use molang_jit::{Backend, Engine, Fallback, Options, Program, Value};

struct Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    /// The bytes ever allocated, and those not yet freed.
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

/// The bytes that no thread has freed yet. Reading a pack allocates on other threads than the one that frees it.
static ALL_BYTES: AtomicIsize = AtomicIsize::new(0);

// SAFETY: it only counts what the system's allocator does.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        BYTES.set(BYTES.get() + layout.size() as isize);
        ALL_BYTES.fetch_add(layout.size() as isize, Relaxed);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        ALL_BYTES.fetch_sub(layout.size() as isize, Relaxed);
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The number of executable mappings, and their bytes.
fn code_mappings() -> (usize, usize) {
    let size = |line: &str| {
        let (range, rest) = line.split_once(' ')?;
        let (start, end) = range.split_once('-').filter(|_| rest[..4].contains('x'))?;
        Some(usize::from_str_radix(end, 16).ok()? - usize::from_str_radix(start, 16).ok()?)
    };
    let sizes: Vec<usize> = std::fs::read_to_string("/proc/self/maps")
        .unwrap()
        .lines()
        .filter_map(size)
        .collect();
    (sizes.len(), sizes.iter().sum())
}

fn numbered(engine: &Engine, n: usize) -> Program {
    engine.compile(&format!("v.x + {n}")).unwrap()
}

#[test]
fn compiling_and_dropping_leaves_memory_and_mappings_flat() {
    let (_turn, engine) = (turn(), Engine::new());
    numbered(&engine, 1);
    let before = (code_mappings(), BYTES.get());
    for n in 0..100_000 {
        assert_eq!(numbered(&engine, n).info().backend(), Backend::Jit);
    }
    assert_eq!((code_mappings(), BYTES.get()), before);
}

#[test]
fn a_hundred_thousand_programs_can_be_held() {
    let (_turn, engine) = (turn(), Engine::new());
    let programs: Vec<Program> = (0..100_000).map(|n| numbered(&engine, n)).collect();
    let mut context = engine.context();
    for (n, program) in programs.iter().enumerate() {
        assert_eq!(program.eval(&mut context), n as f32);
        assert_eq!(
            program.info().fallback(),
            (n >= 16_384).then_some(Fallback::TooManyModules)
        );
    }
    drop(programs);
    assert_eq!(numbered(&engine, 0).info().backend(), Backend::Jit);
}

#[test]
fn evaluating_numbers_allocates_nothing() {
    let (_turn, engine) = (turn(), Engine::new());
    let source = "v.p.x = math.random(0, v.x); loop(3, { t.a = t.a * v.x + math.sin(v.x) + v.x; }); return t.a;";
    for backend in [Backend::Interpreter, Backend::Jit] {
        let options = Options::new().backend(backend);
        let (program, group) = (
            engine.compile_with(source, &options).unwrap(),
            engine.compile_group([source], &options).unwrap(),
        );
        let (mut context, mut batch, x) =
            (engine.context(), group.batch(), engine.slot("v.x").unwrap());
        let (column, mut results) = ([2.0; 700], [0.0; 700]);
        batch
            .rows(700)
            .column(x, &column)
            .output(0, &mut results)
            .run()
            .unwrap();

        let before = ALLOCATIONS.get();
        for (number, rows) in [(1.0, 700), (3e38, 21)] {
            context.set(x, number);
            program.eval(&mut context);
            group.eval_into(&mut context, &mut [0.0]).unwrap();
            batch
                .rows(rows)
                .column(x, &column[..rows])
                .output(0, &mut results[..rows])
                .only(&[3, 20])
                .run()
                .unwrap();
        }
        assert_eq!(ALLOCATIONS.get(), before, "{backend}");
    }
}

#[test]
fn what_a_context_keeps_is_bounded_over_a_million_evaluations() {
    let _turn = turn();
    let engine: Engine = Engine::builder()
        .limits(molang_jit::Limits::new().text_bytes(4096))
        .function("q.fresh", |(), arguments| {
            Value::array([format!("text {}", arguments[0])])
        })
        .build()
        .unwrap();
    let program = engine.compile("v.n = v.n + 1; math.mod(v.n, 16) ? return 0; v.a.list = q.fresh(v.n); v.text = v.a.list[0]; v.b = v.a;").unwrap();
    let mut context = engine.context();
    let mut kept_after = |evaluations: usize| {
        (0..evaluations).for_each(|_| _ = program.eval(&mut context));
        BYTES.get()
    };
    let early = kept_after(10_000);
    assert!(kept_after(1_000_000) - early < 100);
    assert_eq!(
        context.value("v.text").unwrap(),
        Value::from("text 1010000")
    );
}

#[test]
fn huge_sources_leave_little_behind_in_a_context_or_an_engine() {
    let _turn = turn();
    let engine: Engine = Engine::builder()
        .function("q.f", |(), _| 1.0)
        .build()
        .unwrap();
    let program = engine
        .compile(&format!(
            "q.f({}0); q.f;",
            "v.a + math.random(0, 1), ".repeat(30_000)
        ))
        .unwrap();
    let mut context = engine.context();
    let refused = |parent: usize| {
        format!(
            "{} math.abs();",
            (0..5000)
                .map(|n| format!("v.p{parent}.m{n};"))
                .collect::<String>()
        )
    };
    (0..10).for_each(|parent| _ = engine.slot(&format!("v.p{parent}")));
    let before = BYTES.get();
    program.eval(&mut context);
    assert!((0..10).all(|parent| engine.compile(&refused(parent)).is_err()));
    // The engine's list of names keeps its room, once.
    assert!(BYTES.get() - before < 700_000, "{}", BYTES.get() - before);
}

#[test]
fn a_context_keeps_no_more_bytes_than_its_limit() {
    let _turn = turn();
    let copies: String = (0..2000).map(|n| format!("v.y{n} = t.s;")).collect();
    let source = format!("t.s{} = 1; {copies}", ".a".repeat(30));
    for (limit, fits) in [(4 << 20, true), (100_000, false)] {
        let limits = molang_jit::Limits::new().stored_bytes(limit);
        let engine: Engine = Engine::builder().limits(limits).build().unwrap();
        let (program, mut context) = (engine.compile(&source).unwrap(), engine.context());
        let before = BYTES.get();
        let error = program.eval_value(&mut context).err();
        assert_eq!(
            error.map(|error| error.to_string().contains("`stored_bytes`")),
            (!fits).then_some(true)
        );
        // The rest is the interpreter's registers.
        assert!(
            BYTES.get() - before < limit as isize + 65_536,
            "{}",
            BYTES.get() - before
        );
    }
}

#[test]
fn an_evaluation_that_cannot_pay_does_none_of_the_work() {
    let _turn = turn();
    let limits = molang_jit::Limits::new().work(1000);
    let engine: Engine = Engine::builder().limits(limits).build().unwrap();
    let mut context = engine.context();
    let deep = (0..12).fold(Value::from(1.0), |half, _| {
        Value::structure([("a", half.clone()), ("b", half)])
    });
    let wide = Value::structure((0..5000).map(|n| (format!("m{n}"), 1.0)));
    context.set_value("v.deep", deep).unwrap();
    context.set_value("v.wide", wide).unwrap();
    for source in [
        &"1;".repeat(50_000),
        &format!("loop(v.never, {{ {} }});", "1;".repeat(50_000)),
        "v.copy = v.deep;",
        "v.copy = v.wide;",
        "v.wide == 1",
        "v.deep = 1;",
    ] {
        let program = engine.compile(source).unwrap();
        assert!(program.eval_value(&mut context).is_err());
        let before = ALLOCATED.get();
        assert!(program.eval_value(&mut context).is_err());
        assert!(ALLOCATED.get() - before < 4000, "{source:.40}");
    }
}

#[test]
fn a_public_variable_that_the_owner_lacks_is_not_parsed() {
    let (_turn, owner) = (turn(), Engine::new().context());
    let before = ALLOCATIONS.get();
    assert_eq!(owner.public_value("variable.unheard_of"), Value::Missing);
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn large_jobs_run_on_the_callers_thread_where_no_other_can_be_started() {
    const NAME: &str = "large_jobs_run_on_the_callers_thread_where_no_other_can_be_started";
    const IMPOSSIBLE_STACK: &str = "999999999999999";
    let _turn = turn();
    if std::env::var_os("RUST_MIN_STACK").is_none_or(|size| size != IMPOSSIBLE_STACK) {
        let child = std::process::Command::new(std::env::current_exe().unwrap())
            .args([NAME, "--exact", "--test-threads=1"])
            .env("RUST_MIN_STACK", IMPOSSIBLE_STACK)
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&child.stdout);
        return assert!(said.contains("ok. 1 passed"), "{child:?}");
    }
    assert!(std::thread::Builder::new().spawn(|| {}).is_err());
    let engine = Engine::new();
    let sources = (0..200).map(|n| format!("math.sin(v.x) + {n}"));
    let programs = engine.compile_all(sources, &Options::new());
    let (angles, mut results) = (vec![90.0; 400_000], vec![0.0; 400_000]);
    let mut batch = programs[199].as_ref().unwrap().batch();
    let rows = batch
        .rows(angles.len())
        .column(engine.slot("v.x").unwrap(), &angles);
    rows.output(0, &mut results).run().unwrap();
    assert!(results.iter().all(|&result| result == 200.0));
}

/// Engines run jobs on fibers, whose stacks are not the thread's, and often flush denormals.
#[cfg(target_arch = "x86_64")]
mod habits_of_engines {
    use std::arch::asm;

    use super::*;

    #[test]
    fn compiling_works_on_a_stack_that_is_not_the_threads() {
        extern "C" fn job() -> u64 {
            molang_jit::eval("1 + 1").map_or(0, |sum| sum as u64)
        }
        static mut STACK: [u128; 1 << 16] = [0; 1 << 16];
        let _turn = turn();
        let result: u64;
        // SAFETY: only this test uses the stack, which is aligned. The job does not unwind, and keeps r12.
        unsafe {
            let top = (&raw mut STACK).add(1);
            asm!("mov r12, rsp", "mov rsp, {}", "call {}", "mov rsp, r12", in(reg) top, sym job, out("r12") _, lateout("rax") result, clobber_abi("C"));
        }
        assert_eq!(result, 2);
    }

    #[test]
    fn a_batchs_draws_stay_apart_when_denormals_are_flushed() {
        let (_turn, engine) = (turn(), Engine::new());
        let source = "t.a = v.c ? math.random(0, 1) : 0; return math.random(0, 1) == t.a;";
        let mut batch = engine
            .compile_with(source, &Options::new().backend(Backend::Interpreter))
            .unwrap()
            .batch();
        batch.context_mut().seed(0);
        let (condition, mut repeats) = (engine.slot("v.c").unwrap(), [1.0; 16]);
        // SAFETY: it sets the flags for denormals alone, and the test computes with none.
        let set_mode = |mode: u32| unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode) };
        set_mode(0x9FC0);
        let outcome = batch
            .rows(16)
            .column(condition, &[1.0; 16])
            .output(0, &mut repeats)
            .run();
        set_mode(0x1F80);
        assert_eq!((outcome.is_ok(), repeats), (true, [0.0; 16]));
    }
}

#[cfg(target_arch = "x86_64")]
mod protections {
    use super::*;

    const WRITE: u32 = 2;
    const EXECUTE: u32 = 4;

    /// Runs `test` on a thread whose `mmap` and `mprotect` fail if they ask for all of `protection`.
    fn forbidding(protection: u32, test: impl FnOnce() + Send) {
        #[repr(C)]
        struct Instruction(u16, u8, u8, u32);
        #[repr(C)]
        struct Filter(u16, *const Instruction);
        unsafe extern "C" {
            fn prctl(option: i32, ...) -> i32;
        }
        let [load, equals, and, finish] = [0x20, 0x15, 0x54, 0x06];
        let [call_number, third_argument, mmap, mprotect, refuse, allow] =
            [0, 32, 9, 10, 0x0005_0001, 0x7FFF_0000];
        let code = [
            Instruction(load, 0, 0, call_number),
            Instruction(equals, 1, 0, mmap),
            Instruction(equals, 0, 4, mprotect),
            Instruction(load, 0, 0, third_argument),
            Instruction(and, 0, 0, protection),
            Instruction(equals, 0, 1, protection),
            Instruction(finish, 0, 0, refuse),
            Instruction(finish, 0, 0, allow),
        ];
        let confined = || {
            let (no_new_privileges, set_seccomp, filter) =
                (38, 22, Filter(code.len() as u16, code.as_ptr()));
            // SAFETY: the arguments are as prctl(2) describes, and the kernel copies the filter.
            assert!(unsafe {
                prctl(no_new_privileges, 1_usize, 0_usize, 0_usize, 0_usize) == 0
                    && prctl(set_seccomp, 2_usize, &raw const filter) == 0
            });
            test();
        };
        std::thread::scope(|scope| scope.spawn(confined).join().unwrap());
    }

    fn fallback_of_a_working_program() -> Option<Fallback> {
        let engine = Engine::new();
        let (program, mut results) = (engine.compile("v.x * v.x + 1").unwrap(), [0.0; 16]);
        program
            .batch()
            .rows(16)
            .column(engine.slot("v.x").unwrap(), &[3.0; 16])
            .output(0, &mut results)
            .run()
            .unwrap();
        assert_eq!(
            (program.eval(&mut engine.context()), results),
            (1.0, [10.0; 16])
        );
        program.info().fallback()
    }

    #[test]
    fn no_page_is_ever_writable_and_executable() {
        let _turn = turn();
        forbidding(WRITE | EXECUTE, || {
            assert_eq!(fallback_of_a_working_program(), None)
        });
    }

    #[test]
    fn without_executable_memory_programs_are_interpreted() {
        let _turn = turn();
        forbidding(EXECUTE, || {
            assert_eq!(
                fallback_of_a_working_program(),
                Some(Fallback::NoExecutableMemory)
            )
        });
    }
}
