//! The emitter's bytes against a decoder, and its code against each calling convention.
#![allow(unsafe_code)]

use std::collections::HashSet;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions, NumberBase};

use super::encoding::Masking;
use super::forms::{self, Layout};
use super::operand::{Gpr, Memory, R8, R10, R11, RAX, RDX};
use super::*;
use crate::backend::native::tests::{every_operation, straight_cases};
use crate::math::Op;
use crate::vector::lir::{Address, Inst, Primitive, Value};

/// Asserts that each line of the listing is what a decoder reads at its offset, and that there is
/// nothing between the lines.
fn assert_decodes(code: &MachineCode) {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_number_base(NumberBase::Decimal);
    options.set_memory_size_options(MemorySizeOptions::Never);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_use_pseudo_ops(false);
    options.set_signed_immediate_operands(true);

    let mut next = None;
    for line in code.listing.lines() {
        let (offset, ours) = line.trim_start().split_once("  ").unwrap();
        let ours = ours.split(" ; ").next().unwrap();
        let offset: usize = offset.parse().unwrap();
        let decoded = Decoder::with_ip(
            64,
            &code.bytes[offset..],
            offset as u64,
            DecoderOptions::NONE,
        )
        .decode();
        let mut theirs = String::new();
        formatter.format(&decoded, &mut theirs);
        // The decoder writes a gather's mask as an operand, and gives a byte a sign.
        if theirs.starts_with("vgatherdps") {
            theirs = theirs.replace(", k2", "{k2}");
        }
        if let Some((rest, byte)) = theirs.rsplit_once(", ").filter(|_| theirs.starts_with('v'))
            && let Ok(byte) = byte.parse::<i8>()
        {
            theirs = format!("{rest}, {}", byte as u8);
        }
        assert_eq!((ours, offset), (&*theirs, next.unwrap_or(offset)));
        next = Some(offset + decoded.len());
    }
    // Any unwind records follow the code.
    let end = code.unwind.first().map_or(code.bytes.len(), |it| it.record);
    assert_eq!(end.next_multiple_of(4), next.unwrap().next_multiple_of(4));
    assert!(!code.unwind.is_empty() || next == Some(end));
}

fn listing(convention: Convention) -> Emitter {
    Emitter {
        convention,
        with_listing: true,
    }
}

/// More values at once than there are registers, and a call to an out-of-line operation among them.
fn crowded(address: fn(u32) -> Address, calls_out: bool) -> Lir {
    let mut insts: Vec<Inst> = (0..40).map(|index| Inst::Load(address(index))).collect();
    insts.push(match calls_out {
        true => Inst::Call(Op::Atan2, [Value(2), Value(0), Value(2)]),
        false => Inst::Apply(Primitive::Multiply, [Value(9), Value(10), Value(9)]),
    });
    insts.extend((0..40).map(|index| {
        Inst::Apply(
            Primitive::Add,
            [Value(40 + index), Value(index), Value(40 + index)],
        )
    }));
    insts.push(Inst::Store(address(0), Value(80)));
    insts.extend(calls_out.then_some(Inst::Return(Value(80))));
    Lir {
        insts,
        ..Lir::default()
    }
}

fn crowded_call() -> CallLir {
    CallLir {
        speculative: crowded(Address::Slot, true),
        exact: None,
    }
}

fn rows(entry: u32) -> Address {
    Address::Rows { entry, vector: 0 }
}

#[test]
fn generated_code_decodes_to_its_listing_and_uses_every_form() {
    let mut names = HashSet::new();
    for convention in [Convention::SystemV, Convention::Windows] {
        let (emitter, mut calls) = (listing(convention), straight_cases());
        calls.push(crowded_call());
        let calls = calls.iter().map(|line| emitter.call(line).unwrap());
        let lines = [every_operation(), crowded(rows, false)];
        let loops = lines.iter().flat_map(|line| {
            [Length::Ymm, Length::Zmm].map(|length| emitter.loops(line, length, Tail::Masked).code)
        });
        for code in calls.chain(loops) {
            assert_decodes(&code);
            names.extend(
                code.listing
                    .lines()
                    .map(|line| line.split_whitespace().nth(1).unwrap().to_owned()),
            );
        }
    }
    // Which of these a body needs depends on its registers, so the next test encodes them all.
    let fused = [forms::MUL_ADD, forms::MUL_SUB, forms::NEG_MUL_ADD];
    for forms in fused {
        assert!(forms.iter().any(|form| names.contains(form.name)));
        names.extend(forms.map(|form| form.name.to_owned()));
    }
    let unused: Vec<_> = forms::ALL
        .iter()
        .filter(|form| !names.contains(form.name))
        .collect();
    assert!(unused.is_empty(), "{unused:?}");
}

#[test]
fn every_register_and_kind_of_address_is_encoded() {
    for length in [Length::Xmm, Length::Ymm, Length::Zmm] {
        let mut assembler = Assembler::new(Vec::new(), length, true);
        let offsets = [
            0,
            4,
            -4,
            64,
            127,
            128,
            -128,
            508,
            512,
            -516,
            8128,
            8192,
            -8192,
            -8256,
            1 << 20,
        ];
        let memories = offsets.into_iter().flat_map(|offset| {
            let based = (0..16).map(move |base| Memory::Based(Gpr(base), offset));
            based.chain([
                Memory::Indexed(RAX, RDX, offset),
                Memory::Indexed(R11, R8, offset),
                Memory::Code(offset.abs()),
            ])
        });
        let count = length.registers() as u8;
        let vector = |number: usize| Operand::Vector((number % usize::from(count)) as u8);
        let others = &[forms::ADD, forms::SQRT, forms::MULTIPLY_BITS];
        let arithmetic = [
            *others,
            *forms::MUL_ADD,
            *forms::MUL_SUB,
            *forms::NEG_MUL_ADD,
        ]
        .concat();
        for (turn, memory) in memories.enumerate() {
            let mut lasts = vec![Operand::Memory(memory), vector(turn * 7)];
            lasts.extend((length == Length::Zmm).then_some(Operand::Broadcast(memory)));
            for (form, last) in arithmetic
                .iter()
                .flat_map(|form| lasts.iter().map(move |&last| (form, last)))
            {
                match form.layout {
                    Layout::Rm => assembler.unmasked(form, &[vector(turn), last]),
                    _ => assembler.unmasked(form, &[vector(turn), vector(turn / 3), last]),
                }
            }
            assembler.unmasked(forms::BROADCAST, &[vector(turn), Operand::Memory(memory)]);
            assembler.unmasked(forms::STORE, &[Operand::Memory(memory), vector(turn)]);
            assembler.vector(
                forms::SHIFT_LEFT,
                &[vector(turn), vector(turn / 5)],
                Some(31),
                Masking::All,
            );
            assembler.load(R10, memory);
            assembler.compare_bits(Operand::Memory(memory), u32::MAX - 2);
            let gathered = Operand::Memory(Memory::Gathered(RAX, (turn as u8 % count + 1) % count));
            match length {
                Length::Zmm => assembler.vector(
                    forms::GATHER,
                    &[vector(turn % 256), gathered],
                    None,
                    Masking::Only(2),
                ),
                _ => assembler.unmasked(
                    forms::GATHER,
                    &[vector(turn % 256), gathered, vector(turn % 256 + 2)],
                ),
            }
        }
        assert_decodes(&assembler.finish(0));
    }
}

#[test]
fn every_entry_is_a_landing_pad() {
    let emitter = listing(Convention::HOST);
    let call = emitter.call(&crowded_call()).unwrap();
    let loops = emitter.loops(&crowded(rows, false), Length::Ymm, Tail::Masked);
    for (code, entry) in [
        (&call, call.entry),
        (&loops.code, loops.whole.unwrap()),
        (&loops.code, loops.masked.unwrap()),
    ] {
        assert!(code.listing.contains(&format!(" {entry}  endbr64\n")));
    }
}

/// Has Windows itself unwind from every instruction of a body, on a stack that we make up.
#[test]
#[cfg(windows)]
fn windows_finds_the_caller_and_its_registers_from_inside_generated_code() {
    use windows_sys::Win32::System::Diagnostics::Debug::{
        CONTEXT, RtlLookupFunctionEntry, RtlVirtualUnwind,
    };

    #[repr(align(16))]
    struct Aligned<T>(T);

    let emitter = listing(Convention::Windows);
    let loops = emitter.loops(&crowded(rows, false), Length::Ymm, Tail::Masked);
    for code in [emitter.call(&crowded_call()).unwrap(), loops.code] {
        let (entry, module) = crate::backend::native::tests::executable(&code);
        let lines = code
            .listing
            .lines()
            .filter_map(|line| line.trim_start().split_once("  "));
        let frame = lines
            .clone()
            .find_map(|line| line.1.strip_prefix("add rsp, -"));
        let frame_words = frame.unwrap().parse::<u64>().unwrap() / 8;
        // Each word holds its own index.
        let stack = Aligned(std::array::from_fn::<u64, 600, _>(|index| index as u64));
        let (top, mut address, mut base) = (stack.0.as_ptr().addr() as u64, 0, 0);
        for (offset, _) in lines.filter(|line| line.1.starts_with("vaddps")) {
            address = (entry - code.entry + offset.parse::<usize>().unwrap()) as u64;
            // SAFETY: a context is plain data, and unwinding only reads the stack that it points to.
            let context = unsafe {
                let mut context: Aligned<CONTEXT> = std::mem::zeroed();
                (context.0.Rip, context.0.Rsp) = (address, top);
                let function = RtlLookupFunctionEntry(address, &mut base, std::ptr::null_mut());
                assert!(!function.is_null());
                let (mut data, mut frame, no_pointers) =
                    (std::ptr::null_mut(), 0, std::ptr::null_mut());
                RtlVirtualUnwind(
                    0,
                    base,
                    address,
                    function,
                    &mut context.0,
                    &mut data,
                    &mut frame,
                    no_pointers,
                );
                context.0
            };
            assert_eq!(
                (context.Rip, context.Rsp),
                (frame_words, top + 8 * frame_words + 8)
            );
            // SAFETY: every member of the union is plain data.
            let saved = unsafe { context.Anonymous.Anonymous };
            assert_eq!([saved.Xmm6.Low, saved.Xmm15.Low], [8, 26]);
        }
        assert_ne!(address, 0);
        drop(module);
    }
}

/// Calls a function as Windows does. Gives `rax`, `xmm0`, and whether xmm6 to xmm15 were kept.
#[cfg(unix)]
unsafe fn call_as_windows(function: usize, arguments: [usize; 4]) -> (usize, f32, bool) {
    let (reached, result): (usize, f32);
    let mut kept: [f64; 10] = std::array::from_fn(|index| index as f64 + 0.5);
    let before = kept;
    // SAFETY: the caller vouches for the function and its arguments.
    unsafe {
        std::arch::asm!(
            "sub rsp, 32", "call rax", "add rsp, 32",
            inout("rax") function => reached, out("xmm0") result,
            in("rcx") arguments[0], in("rdx") arguments[1], in("r8") arguments[2], in("r9") arguments[3],
            inout("xmm6") kept[0], inout("xmm7") kept[1], inout("xmm8") kept[2], inout("xmm9") kept[3], inout("xmm10") kept[4],
            inout("xmm11") kept[5], inout("xmm12") kept[6], inout("xmm13") kept[7], inout("xmm14") kept[8], inout("xmm15") kept[9],
            clobber_abi("sysv64"),
        );
    }
    (reached, result, kept == before)
}

#[test]
#[cfg(unix)]
fn code_for_windows_takes_its_arguments_there_and_keeps_its_registers() {
    use crate::backend::native::tests::executable;

    if !is_supported() {
        return;
    }
    let (emitter, sum) = (listing(Convention::Windows), 90.0 + 780.0);
    let mut slots: [f32; 40] = std::array::from_fn(|index| index as f32);
    let (start, _module) = executable(&emitter.call(&crowded_call()).unwrap());
    // SAFETY: the code uses forty slots.
    let (_, result, kept) =
        unsafe { call_as_windows(start, [slots.as_mut_ptr().expose_provenance(), 0, 0, 0]) };
    assert_eq!((result, slots[0], kept), (sum, sum, true));

    let has_avx512 = crate::backend::kernels::Width::widest(512).bits() == 512;
    for length in [Length::Ymm, Length::Zmm]
        .into_iter()
        .take(1 + usize::from(has_avx512))
    {
        let code = emitter.loops(&crowded(rows, false), length, Tail::Masked);
        let mut columns: Vec<[f32; 32]> = (0..40).map(|index| [index as f32; 32]).collect();
        let entries: Vec<*mut f32> = columns
            .iter_mut()
            .map(|column| column.as_mut_ptr())
            .collect();
        let mut memory = vec![0_u8; code.spill_bytes + 64];
        let header = memory.as_mut_ptr().expose_provenance() + code.spill_bytes;
        let (start, _module) = executable(&code.code);
        // SAFETY: there are forty entries of 32 rows, and room to spill.
        let (reached, _, kept) = unsafe {
            call_as_windows(
                start + code.whole.unwrap(),
                [entries.as_ptr().expose_provenance(), header, 0, 128],
            )
        };
        assert_eq!(
            (reached, columns[0], kept),
            (128, [sum; 32], true),
            "{length:?}"
        );
    }
}
