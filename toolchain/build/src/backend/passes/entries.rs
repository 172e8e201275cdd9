//! Makes a PTX entry of each `#[kernel]`.
//!
//! rustc's own kernel ABI passes a slice as one opaque parameter, and panics on over-aligned ones.
//! So the macro exports a body that takes the address of each argument, and a descriptor whose
//! layout `cuda_std::abi` defines. The entry is built here, around that body.

use std::collections::BTreeMap;

use super::floats::Floats;
use crate::NvvmArch;
use crate::backend::Result;
use crate::diagnose::NEWER_ARCHITECTURE;
use crate::llvm::{Attribute, Builder, FUNCTION, Module, Type, Value, context};

/// Both symbols go on with `name;file:line:column;module path`.
const DESCRIPTOR: &str = "__warpsmith_kernel;";
const BODY: &str = "__warpsmith_body;";

/// The text attribute that every entry has.
pub(super) const ENTRY: &str = "warpsmith-entry";

/// The text attribute of an entry with a launch bound.
pub(super) const MAX_THREADS: &str = "nvvm.maxntid";

const PTX_KERNEL_CONVENTION: u32 = 71;

/// A kernel whose entry is in the module.
pub(in crate::backend) struct Kernel {
    pub(in crate::backend) name: String,
    pub(in crate::backend) fingerprint: u64,
    pub(in crate::backend) max_threads: Option<u32>,
    pub(super) floats: Floats,
}

pub(in crate::backend) fn is_kernel_symbol(name: &str) -> bool {
    name.starts_with(DESCRIPTOR) || name.starts_with(BODY)
}

/// The name of the kernel of which this symbol is the descriptor.
pub(crate) fn kernel_name(symbol: &str) -> Option<&str> {
    symbol.strip_prefix(DESCRIPTOR)?.split(';').next()
}

/// How one Rust parameter is passed.
#[derive(Clone, Copy)]
enum Parameter {
    /// Zero-sized, so not passed at all.
    Absent {
        align: u64,
    },
    Bytes {
        size: u64,
        align: u64,
    },
    /// Bytes, of which the body takes the address.
    InPlace {
        size: u64,
        align: u64,
    },
    Scalar(Type),
    /// A pointer, and 8 bytes shared out among `extents` integers: a length, or rows and columns.
    Slice {
        extents: u64,
        align: u64,
        read_only: bool,
    },
}

impl Parameter {
    fn decode(&[kind, size, align, read_only]: &[u64; 4]) -> Self {
        match (kind, size) {
            (1, _) => Self::Scalar(context().int(8 * size as u32)),
            (2, 4) => Self::Scalar(context().f32()),
            (2, _) => Self::Scalar(context().f64()),
            (3, _) => Self::Scalar(context().pointer(0)),
            (4 | 6, _) => Self::Slice {
                extents: if kind == 4 { 1 } else { 2 },
                align,
                read_only: read_only != 0,
            },
            (5, _) => Self::InPlace { size, align },
            (_, 0) => Self::Absent { align },
            _ => Self::Bytes { size, align },
        }
    }

    /// The entry's parameters for this one, each with its attributes.
    fn signature(self) -> Vec<(Type, Vec<Attribute>)> {
        let aligned = |align| Attribute::number("align", align);
        match self {
            Self::Absent { .. } | Self::InPlace { size: 0, .. } => vec![],
            Self::Scalar(ty) => vec![(ty, vec![])],
            Self::Bytes { size, align } => {
                let by_value = Attribute::of_type("byval", context().int(8).array(size));
                // The body works on its own copy, which these let LLVM drop where it is only read.
                let [unique, unchanged] = ["noalias", "readonly"].map(Attribute::flag);
                let attributes = vec![by_value, aligned(align), unique, unchanged];
                vec![(context().pointer(0), attributes)]
            }
            Self::InPlace { size, align } => {
                let mut signature = Self::Bytes { size, align }.signature();
                signature[0]
                    .1
                    .push(Attribute::text("nvvm.grid_constant", ""));
                signature
            }
            Self::Slice {
                extents,
                align,
                read_only,
            } => {
                let mut attributes = vec![aligned(align)];
                if extents == 2 {
                    attributes.push(Attribute::flag("nonnull"));
                }
                if read_only {
                    attributes.extend(["noalias", "readonly"].map(Attribute::flag));
                }
                let extent = (context().int(64 / extents as u32), vec![]);
                let mut signature = vec![(context().pointer(0), attributes)];
                signature.extend(std::iter::repeat_n(extent, extents as usize));
                signature
            }
        }
    }

    /// The address of the Rust value, made from the next of the entry's `parameters`.
    fn receive(self, builder: Builder, parameters: &mut impl Iterator<Item = Value>) -> Value {
        let offsets: &[u64] = match self {
            Self::Absent { align } => return builder.alloca(0, align),
            Self::Bytes { .. } => return parameters.next().expect("it is in the signature"),
            Self::InPlace { size: 0, align } => {
                let slot = builder.alloca(8, 8);
                builder.store(builder.alloca(0, align), slot);
                return slot;
            }
            Self::Scalar(_) | Self::InPlace { .. } => &[0],
            Self::Slice { extents, .. } => &[0, 8, 12][..=extents as usize],
        };
        let slot = builder.alloca(16, 8);
        for (&offset, value) in offsets.iter().zip(parameters) {
            builder.store(value, builder.offset(slot, offset));
        }
        slot
    }
}

/// Replaces each descriptor and body with an entry, and lists the kernels by name.
pub(in crate::backend) fn build(module: Module, arch: NvvmArch) -> Result<Vec<Kernel>> {
    let mut found = BTreeMap::new();
    for descriptor in module.variables() {
        let symbol = descriptor.name();
        let Some(id) = symbol.strip_prefix(DESCRIPTOR) else {
            continue;
        };
        let (name, rest) = id.split_once(';').unwrap_or_default();
        let place = rest.rsplit_once(';').unwrap_or_default().0.to_owned();
        let body = module
            .function(&format!("{BODY}{id}"))
            .expect("the macro makes both");
        if let Some((other, ..)) = found.insert(name.to_owned(), (place.clone(), descriptor, body))
        {
            return Err(format!(
                "error: two kernels are named `{name}`\n --> {other}\n --> {place}\n  \
                 = help: PTX has no modules, so rename one of them"
            ));
        }
    }

    let build = |(name, (place, descriptor, body)): (String, (String, Value, Value))| {
        if module.function(&name).or(module.variable(&name)).is_some() {
            return Err(format!(
                "error: the kernel `{name}` has the name of an exported or `extern` item\n \
                 --> {place}\n  = help: rename one of them"
            ));
        }
        let bytes = descriptor
            .initializer()
            .expect("it is a definition")
            .bytes();
        descriptor.delete_variable();
        let words: Vec<_> = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&w| u64::from_le_bytes(w))
            .collect();
        let (&[fingerprint, max_threads, min_blocks, cluster, floats], parameters) = words
            .split_first_chunk()
            .expect("a descriptor has a header");
        let parameters: Vec<_> = parameters
            .as_chunks()
            .0
            .iter()
            .map(Parameter::decode)
            .collect();

        if cluster > 1 && arch < NvvmArch::Compute90 {
            return Err(format!(
                "error: the kernel `{name}` has clusters, which {arch} lacks\n --> {place}\n  \
                 = help: {NEWER_ARCHITECTURE}"
            ));
        }

        let entry = wrap(module, &name, &parameters, body);
        for (key, bound) in [
            (MAX_THREADS, max_threads),
            ("nvvm.minctasm", min_blocks),
            ("nvvm.cluster_dim", cluster),
        ] {
            if bound != 0 {
                entry.add_attribute(FUNCTION, Attribute::text(key, &bound.to_string()));
            }
        }
        Ok(Kernel {
            name,
            fingerprint,
            max_threads: (max_threads != 0).then_some(max_threads as u32),
            floats: Floats::decode(floats),
        })
    };
    found.into_iter().map(build).collect()
}

/// Moves the code of `body` into a new entry.
fn wrap(module: Module, name: &str, parameters: &[Parameter], body: Value) -> Value {
    let signature: Vec<_> = parameters.iter().flat_map(|p| p.signature()).collect();
    let types: Vec<_> = signature.iter().map(|&(ty, _)| ty).collect();
    let entry = module.declare(name, context().void().function(&types));
    entry.set_calling_convention(PTX_KERNEL_CONVENTION);
    entry.add_attribute(FUNCTION, Attribute::text(ENTRY, ""));
    entry.add_attribute(FUNCTION, Attribute::flag("nounwind"));
    for (at, (_, attributes)) in (1..).zip(signature) {
        for attribute in attributes {
            entry.add_attribute(at, attribute);
        }
    }

    for block in body.blocks() {
        block.detach();
        entry.append_block(block);
    }
    let (builder, mut values) = (Builder::at_start(entry), entry.parameters());
    for (address, parameter) in body.parameters().zip(parameters) {
        address.replace_uses(parameter.receive(builder, &mut values));
    }
    entry.set_subprogram(body.subprogram());
    body.delete_function();
    entry
}
