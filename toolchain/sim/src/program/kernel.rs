//! A kernel with everything that it can call: its layout of shared memory and its needs.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use super::{Function, Module};
use crate::device::{DEFAULT_SHARED, MAX_THREADS};
use crate::isa::system::Builtin;
use crate::{Kind, Location, Report};

/// As on a GPU, no variable has the shared address 0.
const FIRST_SHARED: u32 = 1024;
/// What the gaps between variables may add up to, so that addresses fit matrix descriptors' 18 bits.
const GAP_BUDGET: u32 = 24 << 10;

pub struct Kernel {
    pub module: Arc<Module>,
    pub index: usize,
    /// The address of each of the module's shared variables that this kernel uses.
    pub shared_offsets: Vec<u32>,
    /// Its static shared variables, by rising address. Gaps between them catch overruns.
    pub shared_variables: Vec<usize>,
    /// The size of its static shared memory, without the gaps.
    pub static_shared: u32,
    pub dynamic_offset: u32,
    pub max_dynamic_shared: AtomicU32,
    /// The stack that it needs if nothing recurses.
    pub stack: u32,
    pub uses_heap: bool,
}

impl Kernel {
    pub fn link(module: Arc<Module>, index: usize) -> Result<Self, Report> {
        let functions = reachable(&module, index);
        let mut shared: Vec<usize> = functions
            .iter()
            .flat_map(|function| &function.shared)
            .copied()
            .collect();
        shared.sort_by_key(|&variable| (module.shared[variable].size.is_none(), variable));
        shared.dedup();
        let (fixed, dynamic) =
            shared.split_at(shared.partition_point(|&at| module.shared[at].size.is_some()));

        let gap = [1024, 128]
            .into_iter()
            .find(|gap| gap * fixed.len() <= GAP_BUDGET as usize)
            .unwrap_or(0) as u32;
        let mut shared_offsets = vec![0; module.shared.len()];
        let (mut top, mut static_shared) = (FIRST_SHARED, 0u32);
        for &at in fixed {
            let (align, size) = (module.shared[at].align, module.shared[at].size.unwrap_or(0));
            shared_offsets[at] = top.next_multiple_of(align);
            top = shared_offsets[at] + size + gap;
            static_shared = static_shared.next_multiple_of(align) + size;
            if static_shared > DEFAULT_SHARED {
                let name = &module.functions[index].name;
                let message = format!(
                    "kernel `{name}` has {static_shared} bytes or more of static shared memory, \
                     and the limit is {DEFAULT_SHARED}"
                );
                return Err(Report::new(Kind::InvalidModule, message));
            }
        }
        let dynamic_offset = top.next_multiple_of(
            dynamic
                .iter()
                .fold(16, |align, &at| module.shared[at].align.max(align)),
        );
        for &at in dynamic {
            shared_offsets[at] = dynamic_offset;
        }
        let frames = functions
            .iter()
            .map(|function| function.frame_size + function.frame_align);
        Ok(Self {
            index,
            shared_offsets,
            shared_variables: fixed.into(),
            static_shared,
            dynamic_offset,
            max_dynamic_shared: (DEFAULT_SHARED - static_shared).into(),
            stack: frames.fold(0, u32::saturating_add),
            uses_heap: functions
                .iter()
                .any(|function| matches!(function.builtin, Some(Builtin::Malloc | Builtin::Free))),
            module,
        })
    }

    pub fn function(&self) -> &Function {
        &self.module.functions[self.index]
    }

    /// The extent that a directive such as `.reqntid` gives, in three dimensions.
    pub fn extent(&self, directive: &str) -> Option<[u32; 3]> {
        let values = self.function().directives.get(directive)?;
        Some([0, 1, 2].map(|axis| values.get(axis).map_or(1, |&value| value as u32)))
    }

    pub fn max_threads(&self) -> u32 {
        let extent = self.extent("reqntid").or(self.extent("maxntid"));
        extent.map_or(MAX_THREADS, |extent| {
            extent
                .into_iter()
                .fold(1, u32::saturating_mul)
                .min(MAX_THREADS)
        })
    }

    pub fn parameter_bytes(&self) -> usize {
        self.function()
            .parameters
            .last()
            .map_or(0, |slot| (slot.offset + slot.size) as usize)
    }

    /// The place in the source of the operation at `site`.
    pub fn locate(&self, site: u32) -> Location {
        let source = self.module.sources[site as usize];
        let located = source.loc.and_then(|[file, line, column]| {
            Some(Location {
                file: self.module.files.get(&file)?.clone(),
                line,
                column,
            })
        });
        located.unwrap_or_else(|| Location::in_ptx(source.ptx_line))
    }
}

fn reachable(module: &Module, kernel: usize) -> Vec<&Function> {
    let (mut seen, mut pending, mut found) = (
        vec![false; module.functions.len()],
        vec![kernel],
        Vec::new(),
    );
    let mut indirect = false;
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut seen[index], true) {
            continue;
        }
        let function = &module.functions[index];
        pending.extend(&function.callees);
        if function.calls_indirectly && !std::mem::replace(&mut indirect, true) {
            pending.extend((0..seen.len()).filter(|&other| module.functions[other].address_taken));
        }
        found.push(function);
    }
    found
}
