//! What stands in the brackets of `#[kernel(..)]`.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::{AngleBracketedGenericArguments, Expr, Ident};

/// How far a kernel's arithmetic may differ from the CPU's. The builder reads these numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Floats {
    #[default]
    Exact = 0,
    Fuse = 1,
    Fast = 2,
}

#[derive(Clone, Default)]
pub struct Options {
    pub max_threads: Option<Expr>,
    pub min_blocks: Option<Expr>,
    pub cluster: Option<Expr>,
    pub floats: Floats,
    /// Each instance of a generic kernel: its name and its generic arguments.
    pub instances: Vec<(Ident, AngleBracketedGenericArguments)>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|meta| {
            match &*meta.path.require_ident()?.to_string() {
                "max_threads" => options.max_threads = Some(meta.value()?.parse()?),
                "min_blocks" => options.min_blocks = Some(meta.value()?.parse()?),
                "cluster" => options.cluster = Some(meta.value()?.parse()?),
                "fuse" => options.floats = options.floats.max(Floats::Fuse),
                "fast_math" => options.floats = Floats::Fast,
                "instances" => meta.parse_nested_meta(|instance| {
                    let name = instance.path.require_ident()?.clone();
                    options.instances.push((name, instance.value()?.parse()?));
                    Ok(())
                })?,
                _ => {
                    return Err(meta.error(
                        "expected `max_threads = N`, `min_blocks = N`, `cluster = N`, `fuse`, \
                         `fast_math` or `instances(name = <..>, ..)`",
                    ));
                }
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        if let (Some(blocks), None) = (&options.min_blocks, &options.max_threads) {
            return Err(syn::Error::new_spanned(
                blocks,
                "`min_blocks` needs `max_threads` too",
            ));
        }
        Ok(options)
    }
}
