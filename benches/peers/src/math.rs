//! The library's own math, compiled here so that it can be inlined.
#![expect(dead_code, reason = "the formulas need only a part")]

#[path = "../../../src/math/exponential.rs"]
mod exponential;
#[path = "../../../src/math/polynomial.rs"]
mod polynomial;
#[path = "../../../src/math/trig.rs"]
mod trig;

/// Their visibility ends at this module, so `pub use` cannot pass them on.
macro_rules! forward {
    ($($module:ident::$name:ident($($x:ident),*);)*) => {$(
        #[inline(always)]
        pub fn $name($($x: f32),*) -> f32 {
            $module::$name($($x),*)
        }
    )*};
}

forward! {
    trig::sin(degrees);
    trig::cos(degrees);
    exponential::exp(x);
    exponential::pow(a, b);
}
