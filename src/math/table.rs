//! The macro that turns the table of operations into everything the back ends need.

/// | Rows | Take | In a straight line of generated code | One lane at a time |
/// |---|---|---|---|
/// | `cheap` | any [`Lanes`](super::Lanes) | inline | inline |
/// | `costly` | any `Lanes` | inline | a call |
/// | `out_of_line` | `f32`s, and work in f64 | a call | a call |
///
/// `as "name"` makes a row `math.name`. An `or_quickly` form is for vectors: it is branch-free, and
/// gives NaN for the rare input that needs the full one, which takes `f32`s.
///
/// Where a row is computed for one lane alone, its `sanitise` stands for `sanitise_one`.
macro_rules! operations {
    (
        cheap { $($cheap:tt)* }
        costly {
            $($costly:ident as $name:literal ($($x:ident),*) -> $type:ident = $full:expr $(, or_quickly $quick:expr)?;)*
        }
        out_of_line { $($out_of_line:tt)* }
    ) => {
        operations! {
            inline { $($cheap)* }
            linked { $($costly as $name ($($x),*) -> $type = $full $(, or_quickly $quick)?;)* $($out_of_line)* }
        }

        impl Op {
            /// Whether it needs f64, which generated code does not have.
            pub const fn is_out_of_line(self) -> bool {
                self.is_costly() && !matches!(self, $(Op::$costly)|*)
            }

            /// Computes an operation that is not wide, on any kind of lanes.
            #[cfg(feature = "jit")]
            pub fn on_lanes<L: Lanes>(self, operands: [L; 3]) -> Option<L> {
                match self {
                    $(Op::$costly => {
                        let [$($x),*, ..] = operands;
                        Some(operations!(@first $($quick,)? $full))
                    })*
                    _ => self.cheap_on_lanes(operands),
                }
            }

            /// Whether `on_lanes` may give NaN, to say that the full form is needed.
            #[cfg(feature = "jit")]
            pub const fn may_decline(self) -> bool {
                match self {
                    $($(Op::$costly => operations!(@first true, $quick),)?)*
                    _ => false,
                }
            }
        }
    };
    (
        inline {
            $($inline:ident $(as $inline_name:literal)? ($($x:ident),*) -> $inline_type:ident = $formula:expr;)*
        }
        linked {
            $($linked:ident $(as $linked_name:literal)? ($($y:ident),*) -> $linked_type:ident = $full:expr $(, or_quickly $quick:expr)?;)*
        }
    ) => {
        /// A pure operation on up to three lanes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Op {
            $($inline,)*
            $($linked,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$inline,)* $(Op::$linked,)*];

            /// The operation that `math.name` stands for.
            pub fn named(name: &str) -> Option<Op> {
                match name {
                    $($($inline_name => Some(Op::$inline),)?)*
                    $($($linked_name => Some(Op::$linked),)?)*
                    _ => None,
                }
            }

            pub fn name(self) -> Option<&'static str> {
                match self {
                    $($(Op::$inline => Some($inline_name),)?)*
                    $($(Op::$linked => Some($linked_name),)?)*
                    _ => None,
                }
            }

            pub const fn arity(self) -> usize {
                match self {
                    $(Op::$inline => [$(stringify!($x)),*].len(),)*
                    $(Op::$linked => [$(stringify!($y)),*].len(),)*
                }
            }

            pub const fn result(self) -> Type {
                match self {
                    $(Op::$inline => Type::$inline_type,)*
                    $(Op::$linked => Type::$linked_type,)*
                }
            }

            /// Whether it is costly or wide.
            pub const fn is_costly(self) -> bool {
                matches!(self, $(Op::$linked)|*)
            }

            /// Computes the operation. Operands past its arity are ignored.
            pub fn apply(self, operands: [f32; 3]) -> f32 {
                self.apply_to(|index| operands[index])
            }

            /// Like `apply`, fetching only the operands that it needs.
            #[inline(always)]
            pub fn apply_to(self, operand: impl Fn(usize) -> f32) -> f32 {
                use formulas::sanitise_one as sanitise;
                match self {
                    $(Op::$inline => {
                        let [$($x),*] = std::array::from_fn(operand);
                        $formula
                    })*
                    $(Op::$linked => {
                        let [$($y),*] = std::array::from_fn(operand);
                        definitions::$linked::symbol($($y),*)
                    })*
                }
            }

            #[cfg(feature = "jit")]
            fn cheap_on_lanes<L: Lanes>(self, operands: [L; 3]) -> Option<L> {
                match self {
                    $(Op::$inline => {
                        let [$($x),*, ..] = operands;
                        Some($formula)
                    })*
                    _ => None,
                }
            }

            /// The address of a linked operation: an `extern "C"` function of `arity` `f32`s.
            #[cfg(feature = "jit")]
            pub fn symbol(self) -> Option<*const u8> {
                match self {
                    $(
                        #[cfg(target_arch = "x86_64")]
                        Op::$linked if is_x86_feature_detected!("avx2") => {
                            Some(definitions::$linked::symbol_with_avx2 as *const u8)
                        }
                        Op::$linked => Some(definitions::$linked::symbol as *const u8),
                    )*
                    _ => None,
                }
            }

            /// Hands the operation to `visitor` as a type, for it to be compiled into a kernel.
            pub fn visit<V: Visitor>(self, visitor: V) -> V::Output {
                match self {
                    $(Op::$inline => visitor.visit::<definitions::$inline>(),)*
                    $(Op::$linked => visitor.visit::<definitions::$linked>(),)*
                }
            }
        }

        mod definitions {
            use super::*;

            $(
                pub struct $inline;

                impl Definition for $inline {
                    const RESULT: Type = Type::$inline_type;

                    #[inline(always)]
                    fn lane([$($x),*, ..]: [f32; 3]) -> f32 {
                        $formula
                    }
                }
            )*

            $(
                pub struct $linked;

                impl $linked {
                    #[inline(always)]
                    fn full($($y: f32),*) -> f32 {
                        #[allow(unused_imports, reason = "some rows are always finite")]
                        use formulas::sanitise_one as sanitise;
                        $full
                    }

                    #[inline(never)]
                    pub extern "C" fn symbol($($y: f32),*) -> f32 {
                        Self::full($($y),*)
                    }

                    /// The same arithmetic, in fewer instructions.
                    #[cfg(all(feature = "jit", target_arch = "x86_64"))]
                    #[target_feature(enable = "avx2")]
                    pub extern "C" fn symbol_with_avx2($($y: f32),*) -> f32 {
                        Self::full($($y),*)
                    }
                }

                impl Definition for $linked {
                    const RESULT: Type = Type::$linked_type;
                    $(const IN_FULL: Option<Op> = operations!(@first Some(Op::$linked), $quick);)?

                    #[inline(always)]
                    fn lane([$($y),*, ..]: [f32; 3]) -> f32 {
                        operations!(@first $($quick,)? $full)
                    }
                }
            )*
        }
    };
    (@first $first:expr $(, $rest:expr)?) => { $first };
}

pub(super) use operations;
