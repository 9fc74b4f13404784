//! Links many functions into one run of executable pages, which the last of them to drop frees.

use std::sync::Arc;

use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module as _, ModuleReloc, default_libcall_names};
use foldhash::HashMap;

use super::pages::Pages;
use super::provider::Provider;
use super::quota::Permit;
use crate::backend::code::{CHUNK_BYTES, MachineCode};
use crate::backend::cranelift::isa;
use crate::backend::symbol::Symbol;
use crate::base::fallback::Fallback;

struct Module {
    /// It points into the pages, and so is dropped before them.
    #[cfg(windows)]
    _unwind: super::unwind::FunctionTable,
    _pages: Arc<Pages>,
    _permit: Permit,
}

/// Where a function starts. It is good for as long as this lives.
#[derive(Clone)]
pub(super) struct Entry {
    pub address: usize,
    _module: Arc<Module>,
}

/// Gives an entry for each function, of which there is at least one.
pub(super) fn link(functions: &[&MachineCode], permit: Permit) -> Result<Vec<Entry>, Fallback> {
    let sizes = functions.iter().map(|code| code.bytes.len());
    let len = sizes.map(|size| size.next_multiple_of(CHUNK_BYTES)).sum();
    let mut builder = JITBuilder::with_isa(isa::host(true)?.clone(), default_libcall_names());
    let provider = Provider::new(len).ok_or(Fallback::NoExecutableMemory)?;
    let pages = provider.pages();
    builder.memory_provider(Box::new(provider));
    let starts = define(builder, functions).ok_or(Fallback::NoExecutableMemory)?;

    let module = Arc::new(Module {
        #[cfg(windows)]
        _unwind: super::unwind::FunctionTable::register(functions, &starts)
            .ok_or(Fallback::NoExecutableMemory)?,
        _pages: pages,
        _permit: permit,
    });
    let entry = |(start, code): (usize, &&MachineCode)| Entry {
        address: start + code.entry,
        _module: module.clone(),
    };
    Ok(starts.into_iter().zip(functions).map(entry).collect())
}

/// Gives the address of each function's bytes. The pages outlive the `JITModule`, which is not
/// `Sync` and has nothing more to do once it has linked them.
fn define(mut builder: JITBuilder, functions: &[&MachineCode]) -> Option<Vec<usize>> {
    let mut names: HashMap<Symbol, String> = HashMap::default();
    for relocation in functions.iter().flat_map(|code| &code.relocations) {
        let symbol = relocation.symbol;
        names.entry(symbol).or_insert_with(|| symbol.name());
    }
    for (symbol, name) in &names {
        builder.symbol(name, symbol.address()?);
    }
    let mut module = JITModule::new(builder);
    let mut imports: HashMap<Symbol, FuncId> = HashMap::default();
    for (&symbol, name) in &names {
        let signature = symbol.signature(module.isa().default_call_conv());
        let id = module.declare_function(name, Linkage::Import, &signature);
        imports.insert(symbol, id.ok()?);
    }

    // Our functions never call each other, so the module need not know their parameters.
    let signature = module.make_signature();
    let mut ids = Vec::with_capacity(functions.len());
    for code in functions {
        let relocations = code.relocations.iter().map(|relocation| ModuleReloc {
            offset: relocation.offset,
            kind: relocation.kind,
            name: imports[&relocation.symbol].into(),
            addend: relocation.addend,
        });
        let relocations: Vec<ModuleReloc> = relocations.collect();
        let id = module.declare_anonymous_function(&signature).ok()?;
        module
            .define_function_bytes(id, CHUNK_BYTES as u64, &code.bytes, &relocations)
            .ok()?;
        ids.push(id);
    }
    module.finalize_definitions().ok()?;
    let start = |id| module.get_finalized_function(id).expose_provenance();
    Some(ids.into_iter().map(start).collect())
}
