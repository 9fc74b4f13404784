//! The vector instructions that the emitter has, as Intel's manual encodes them.

/// Which field of the encoding takes each operand, in the order of Intel's syntax: R is ModRM's
/// register, M its register or memory, and V the prefix's register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Rm,
    Mr,
    Rvm,
    Rmv,
    Mvr,
    /// R extends the opcode with this number.
    Vm(u8),
    /// The last register is in the immediate's high half.
    Rvmr,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Form {
    pub name: &'static str,
    /// 0 for none, then 66, F3 and F2.
    pub prefix: u8,
    /// 1 for 0F, then 0F38 and 0F3A.
    pub map: u8,
    pub opcode: u8,
    pub layout: Layout,
    /// Whether memory is one lane, whatever the length of the vectors.
    pub reads_one_lane: bool,
}

macro_rules! forms {
    ($($constant:ident $name:literal $prefix:literal $map:literal $opcode:literal $layout:expr $(, $one_lane:ident)?;)*) => {
        $(
            pub(super) const $constant: &Form = &Form {
                name: $name,
                prefix: $prefix,
                map: $map,
                opcode: $opcode,
                layout: { use Layout::*; $layout },
                reads_one_lane: !<[&str]>::is_empty(&[$(stringify!($one_lane))?]),
            };
        )*

        #[cfg(test)]
        pub(super) const ALL: &[&Form] = &[$($constant),*];
    };
}

forms! {
    LOAD            "vmovups"      0 1 0x10 Rm;
    STORE           "vmovups"      0 1 0x11 Mr;
    MOVE            "vmovaps"      0 1 0x28 Rm;
    BROADCAST       "vbroadcastss" 1 2 0x18 Rm, one_lane;
    GATHER          "vgatherdps"   1 2 0x92 Rmv, one_lane;
    PERMUTE         "vpermps"      1 2 0x16 Rvm;

    ADD             "vaddps"       0 1 0x58 Rvm;
    SUBTRACT        "vsubps"       0 1 0x5C Rvm;
    MULTIPLY        "vmulps"       0 1 0x59 Rvm;
    DIVIDE          "vdivps"       0 1 0x5E Rvm;
    MIN             "vminps"       0 1 0x5D Rvm;
    MAX             "vmaxps"       0 1 0x5F Rvm;
    SQRT            "vsqrtps"      0 1 0x51 Rm;
    COMPARE         "vcmpps"       0 1 0xC2 Rvm;
    TO_FLOAT        "vcvtdq2ps"    0 1 0x5B Rm;
    TO_INTEGER      "vcvttps2dq"   2 1 0x5B Rm;

    MUL_ADD_132     "vfmadd132ps"  1 2 0x98 Rvm;
    MUL_ADD_213     "vfmadd213ps"  1 2 0xA8 Rvm;
    MUL_ADD_231     "vfmadd231ps"  1 2 0xB8 Rvm;
    MUL_SUB_132     "vfmsub132ps"  1 2 0x9A Rvm;
    MUL_SUB_213     "vfmsub213ps"  1 2 0xAA Rvm;
    MUL_SUB_231     "vfmsub231ps"  1 2 0xBA Rvm;
    NEG_MUL_ADD_132 "vfnmadd132ps" 1 2 0x9C Rvm;
    NEG_MUL_ADD_213 "vfnmadd213ps" 1 2 0xAC Rvm;
    NEG_MUL_ADD_231 "vfnmadd231ps" 1 2 0xBC Rvm;

    AND             "vandps"       0 1 0x54 Rvm;
    NOT_AND         "vandnps"      0 1 0x55 Rvm;
    OR              "vorps"        0 1 0x56 Rvm;
    XOR             "vxorps"       0 1 0x57 Rvm;
    SAME_BITS       "vpcmpeqd"     1 1 0x76 Rvm;
    GREATER_BITS    "vpcmpgtd"     1 1 0x66 Rvm;
    ADD_BITS        "vpaddd"       1 1 0xFE Rvm;
    SUBTRACT_BITS   "vpsubd"       1 1 0xFA Rvm;
    MULTIPLY_BITS   "vpmulld"      1 2 0x40 Rvm;
    SHIFT_LEFT      "vpslld"       1 1 0x72 Vm(6);
    SHIFT_RIGHT     "vpsrld"       1 1 0x72 Vm(2);

    // Up to 256 bits only.
    STORE_LANE      "vmovss"       2 1 0x11 Mr, one_lane;
    LANE_TO_GPR     "vmovd"        1 1 0x7E Mr;
    MASKED_LOAD     "vmaskmovps"   1 2 0x2C Rvm;
    MASKED_STORE    "vmaskmovps"   1 2 0x2E Mvr;
    ROUND           "vroundps"     1 3 0x08 Rm;
    BLEND           "vblendvps"    1 3 0x4A Rvmr;
    BLEND_LANES     "vblendps"     1 3 0x0C Rvm;
    SHUFFLE         "vpermilps"    1 3 0x04 Rm;
    TEST            "vtestps"      1 2 0x0E Rm;

    // AVX-512 only.
    ROUND_SCALED    "vrndscaleps"  1 3 0x08 Rm;
    BLEND_BY_MASK   "vblendmps"    1 2 0x65 Rvm;
    TRUTH_TABLE     "vpternlogd"   1 3 0x25 Rvm;
    FIX_UP          "vfixupimmps"  1 3 0x54 Rvm;
    MASK_TO_VECTOR  "vpmovm2d"     2 2 0x38 Rm;
    VECTOR_TO_MASK  "vpmovd2m"     2 2 0x39 Rm;
    MASK_TEST       "kortestw"     0 1 0x98 Rm;
    MASK_EQUAL      "kxnorw"       0 1 0x46 Rvm;
}

/// The forms of one fused multiply-add, whose result overwrites an operand. They differ in which of
/// the three operands is the addend.
pub(super) type Fused = [&'static Form; 3];

pub(super) const MUL_ADD: &Fused = &[MUL_ADD_231, MUL_ADD_132, MUL_ADD_213];
pub(super) const MUL_SUB: &Fused = &[MUL_SUB_231, MUL_SUB_132, MUL_SUB_213];
pub(super) const NEG_MUL_ADD: &Fused = &[NEG_MUL_ADD_231, NEG_MUL_ADD_132, NEG_MUL_ADD_213];
