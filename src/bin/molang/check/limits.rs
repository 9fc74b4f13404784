//! The flags that raise or lower a limit.

use molang_jit::pack::{self, check};

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// The size of one JSON or Molang file [default: 32 MiB]
    #[arg(long, value_name = "N")]
    max_file_bytes: Option<u64>,
    /// How deep JSON nests, up to 256 [default: 128]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=256))]
    max_json_depth: Option<u16>,
    /// All that is unpacked from one archive and those inside it [default: 1 GiB]
    #[arg(long, value_name = "N")]
    max_unpacked_bytes: Option<u64>,
    /// How deep archives nest, up to 64 [default: 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=64))]
    max_archive_depth: Option<u8>,
    /// How many symbolic links are followed on the way to a file [default: 16]
    #[arg(long, value_name = "N")]
    max_link_depth: Option<u32>,
    /// The memory for inner archives, and again for the names kept across files [default: 256 MiB]
    #[arg(long, value_name = "N")]
    max_memory_bytes: Option<u64>,
    /// The errors and warnings after which checking stops [default: 10000]
    #[arg(long, value_name = "N")]
    max_diagnostics: Option<usize>,
    /// The bytes of Molang and values of JSON after which checking stops [default: 2^25]
    #[arg(long, value_name = "N")]
    max_work: Option<usize>,
    /// The instructions of one entity type or effect [default: 2^20]
    #[arg(long, value_name = "N")]
    max_instructions: Option<usize>,
    /// The instructions of all types and effects [default: 2^23]
    #[arg(long, value_name = "N")]
    max_library_instructions: Option<usize>,
    /// The same for each byte of definitions, beyond the first 2^21 [default: 8]
    #[arg(long, value_name = "N")]
    max_instructions_per_byte: Option<usize>,
    /// The bones of one entity type [default: 4096]
    #[arg(long, value_name = "N")]
    max_bones: Option<usize>,
    /// The faces of one entity type [default: 2^20]
    #[arg(long, value_name = "N")]
    max_faces: Option<usize>,
    /// The places where one entity type plays an animation or controller [default: 4096]
    #[arg(long, value_name = "N")]
    max_animations: Option<usize>,
    /// How deep animation controllers nest [default: 16]
    #[arg(long, value_name = "N")]
    max_controller_depth: Option<usize>,
}

impl LimitFlags {
    pub fn reader(&self) -> pack::Limits {
        use pack::Limits;
        let mut limits = Limits::new();
        set(&mut limits, Limits::file_bytes, self.max_file_bytes);
        set(&mut limits, Limits::json_depth, self.max_json_depth);
        set(&mut limits, Limits::unpacked_bytes, self.max_unpacked_bytes);
        set(&mut limits, Limits::archive_depth, self.max_archive_depth);
        set(&mut limits, Limits::link_depth, self.max_link_depth);
        set(&mut limits, Limits::memory_bytes, self.max_memory_bytes);
        limits
    }

    pub fn checker(&self) -> check::Limits {
        use check::Limits;
        let mut limits = Limits::new();
        set(&mut limits, Limits::diagnostics, self.max_diagnostics);
        set(&mut limits, Limits::work, self.max_work);
        set(&mut limits, Limits::instructions, self.max_instructions);
        set(
            &mut limits,
            Limits::library_instructions,
            self.max_library_instructions,
        );
        set(
            &mut limits,
            Limits::instructions_per_byte,
            self.max_instructions_per_byte,
        );
        set(&mut limits, Limits::bones, self.max_bones);
        set(&mut limits, Limits::faces, self.max_faces);
        set(&mut limits, Limits::animations, self.max_animations);
        set(
            &mut limits,
            Limits::controller_depth,
            self.max_controller_depth,
        );
        limits
    }
}

fn set<L: Clone, T>(limits: &mut L, setter: fn(L, T) -> L, flag: Option<T>) {
    if let Some(value) = flag {
        *limits = setter(limits.clone(), value);
    }
}
