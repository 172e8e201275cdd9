//! `#[constant]` and `#[global]`: statics that the host can set and read.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Error, ItemStatic, Result, StaticMutability, parse_quote};

use crate::statics;

pub fn expand(space: &str, mut item: ItemStatic) -> Result<TokenStream> {
    if let StaticMutability::Mut(token) = item.mutability {
        let message = "the host can set this static without `mut`\n\
                       for kernels to write it, make it a `#[global]` that holds an `Atomic`";
        return Err(Error::new_spanned(token, message));
    }
    let (symbol, ty, value) = (symbol(&item), &item.ty, &item.expr);
    let value = match space {
        "constant" => quote!(::cuda_std::abi::read_only::<#ty>(#value)),
        _ => value.to_token_stream(),
    };
    item.expr = parse_quote!({
        let value: #ty = #value;
        // SAFETY: the static is exported under this symbol.
        unsafe { ::cuda_std::Variable::new(#symbol, value) }
    });
    item.ty = parse_quote!(::cuda_std::Variable<#ty>);
    item.attrs
        .push(parse_quote!(#[cfg_attr(target_os = "cuda", unsafe(export_name = #symbol))]));
    Ok(statics::place(space, &item))
}

/// The crate, the name and the type, so that no other static is taken for this one.
fn symbol(item: &ItemStatic) -> String {
    let krate = std::env::var("CARGO_CRATE_NAME").unwrap_or_default();
    let text = format!(
        "{krate}${}${}",
        item.ident.unraw(),
        item.ty.to_token_stream()
    );
    let escape = |c: char| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '$' => c.to_string(),
        _ => format!("${:x}", u32::from(c)),
    };
    text.chars()
        .filter(|c| !c.is_whitespace())
        .map(escape)
        .collect()
}
