//! The language manual is true. The Rust in the other pages runs as doctests.

use molang_jit::Engine;

use crate::runners::singles;

const MANUAL: &str = include_str!("../../docs/language.md");

#[test]
fn every_example_gives_what_it_says() {
    let blocks = MANUAL
        .split("```molang\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap());
    let examples: Vec<(&str, &str)> = blocks
        .flat_map(str::lines)
        .map(|line| line.split_once(" => ").unwrap())
        .collect();
    assert!(examples.len() > 20);
    let engine = Engine::new();
    for (source, expected) in examples {
        for options in singles() {
            let value = engine
                .compile_with(source, &options)
                .unwrap()
                .eval_value(&mut engine.context());
            assert_eq!(value.unwrap().to_string(), expected, "{source}");
        }
    }
}

#[test]
fn every_math_name_is_described() {
    for name in molang_jit::math_names() {
        let name = name
            .strip_prefix("ease_")
            .map_or(name, |easing| easing.rsplit('_').next().unwrap());
        assert!(
            MANUAL.contains(&format!("`{name}(")) || MANUAL.contains(&format!("`{name}`")),
            "{name}"
        );
    }
}
