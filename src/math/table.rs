//! The macro that turns the table of operations into everything the back ends need.

/// | Rows | Take | In LIR | In other code |
/// |---|---|---|---|
/// | `cheap` | any [`Lanes`](super::Lanes) | inline | inline |
/// | `costly` | any `Lanes`, and may use `mul_add` | inline | a call |
/// | `out_of_line` | `f32`s, and work in f64 | a call | a call |
///
/// `as "name"` makes a row `math.name`. An `or_quickly` form is for vectors: it is branch-free, and
/// may give NaN for a rare input that needs the full form, which takes a [`Scalar`](super::Scalar).
///
/// Where a row is computed for one lane alone, its `sanitise` stands for `sanitise_one`.
macro_rules! operations {
    (
        cheap { $($cheap:tt)* }
        costly {
            $($costly:ident $(as $name:literal)? ($($x:ident),*) -> $type:ident = $full:expr $(, or_quickly $quick:expr)?;)*
        }
        out_of_line {
            $($call:ident as $call_name:literal ($($y:ident),*) -> $call_type:ident = $call_full:expr;)*
        }
    ) => {
        operations! {
            inline { $($cheap)* }
            linked {
                $($costly $(as $name)? ($($x),*) on S -> $type = $full $(, or_quickly $quick)?;)*
                $($call as $call_name ($($y),*) on f32 -> $call_type = $call_full;)*
            }
        }

        impl Op {
            /// Whether it needs f64, which generated code does not have.
            pub const fn is_out_of_line(self) -> bool {
                self.is_costly() && !matches!(self, $(Op::$costly)|*)
            }

            /// Computes an operation that is not out of line, on any kind of lanes.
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
            $($linked:ident $(as $linked_name:literal)? ($($y:ident),*) on $lane:ident -> $linked_type:ident = $full:expr $(, or_quickly $quick:expr)?;)*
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

            /// Whether it is costly or out of line.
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
                        definitions::$linked::call($($y),*)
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
                        Op::$linked if super::scalar::has_fma() => {
                            Some(definitions::$linked::symbol_with_fma as *const u8)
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
                    fn lane<S: Scalar>([$($x),*, ..]: [f32; 3]) -> f32 {
                        $formula
                    }
                }
            )*

            $(
                pub struct $linked;

                impl $linked {
                    #[inline(always)]
                    #[allow(clippy::extra_unused_type_parameters, reason = "some rows take `f32`s")]
                    fn full<S: Scalar>($($y: f32),*) -> f32 {
                        #[allow(unused_imports, reason = "some rows are always finite")]
                        use formulas::sanitise_one as sanitise;
                        let [$($y),*] = [$($lane::new($y)),*];
                        $full.get()
                    }

                    #[inline(never)]
                    pub extern "C" fn symbol($($y: f32),*) -> f32 {
                        Self::full::<f32>($($y),*)
                    }

                    /// The same bits, in fewer instructions.
                    #[cfg(target_arch = "x86_64")]
                    #[target_feature(enable = "fma")]
                    pub extern "C" fn symbol_with_fma($($y: f32),*) -> f32 {
                        Self::full::<crate::math::Fused>($($y),*)
                    }

                    #[inline]
                    #[allow(unsafe_code)]
                    pub fn call($($y: f32),*) -> f32 {
                        #[cfg(target_arch = "x86_64")]
                        if crate::math::scalar::has_fma() {
                            // SAFETY: the CPU has the instructions.
                            return unsafe { Self::symbol_with_fma($($y),*) };
                        }
                        Self::symbol($($y),*)
                    }
                }

                impl Definition for $linked {
                    const RESULT: Type = Type::$linked_type;
                    $(const IN_FULL: Option<Op> = operations!(@first Some(Op::$linked), $quick);)?

                    #[inline(always)]
                    fn lane<S: Scalar>([$($y),*, ..]: [f32; 3]) -> f32 {
                        let [$($y),*] = [$($lane::new($y)),*];
                        operations!(@first $($quick,)? $full).get()
                    }

                    operations!(@on_lanes $lane ($($y),*) operations!(@first $($quick,)? $full));
                }
            )*
        }
    };
    (@on_lanes f32 $operands:tt $formula:expr) => {};
    (@on_lanes S ($($x:ident),*) $formula:expr) => {
        #[inline(always)]
        fn costly_on_lanes<L: Lanes>([$($x),*, ..]: [L; 3]) -> Option<L> {
            Some($formula)
        }
    };
    (@first $first:expr $(, $rest:expr)?) => { $first };
}

pub(super) use operations;
