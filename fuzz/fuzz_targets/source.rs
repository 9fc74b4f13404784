//! Any text, through the parser, the lints and the optimiser. The first byte picks the language.
#![no_main]

use molang_jit::{Backend, Context, Dialect, Engine, EngineVersion, Field, Limits, Options, Stage};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&language, text)) = bytes.split_first() else {
        return;
    };
    let source: &str = &String::from_utf8_lossy(text);
    let dialects: [Dialect; 3] = [Dialect::Standard, Dialect::Bedrock, Dialect::Mochafloats];
    let options: Options = Options::new()
        .dialect(dialects[usize::from(language % 3)])
        .engine_version(EngineVersion::new(
            1,
            17 + u32::from(language >> 6),
            u32::from(language & 30),
        ))
        .backend(Backend::Interpreter);
    let engine: Engine = Engine::builder()
        .limits(Limits::new().work(20_000))
        .build()
        .unwrap();
    let is_printable = |text: String| {
        text.chars()
            .all(|character| character == '\n' || !character.is_control())
    };

    for warning in engine
        .lint(source, Field::Value, &options)
        .unwrap_or_default()
    {
        assert!(warning.span().is_none_or(|span| source.get(span).is_some()));
        assert!(is_printable(warning.render(source, None, false)));
    }
    let outcomes = [false, true].map(|optimise| {
        let program = engine.compile_with(source, &options.clone().optimise(optimise));
        let program = program
            .map_err(|error| assert!(is_printable(error.to_string())))
            .ok()?;
        assert!(is_printable(program.info().dump(Stage::Ir).unwrap()));
        assert!(program.info().dump(Stage::Brackets).is_some());
        let mut context: Context = engine.context();
        context.seed(0);
        Some((program.eval_value(&mut context).ok(), context.variables()))
    });
    assert_eq!(outcomes[0], outcomes[1]);
    _ = engine.context().set_value(source, 1.0);
});
