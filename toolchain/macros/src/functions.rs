//! Attributes on functions that are not kernels.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Error, ItemFn, Result};

/// Whether an attribute other than a comment holds `word`, even within `unsafe(..)` or `cfg_attr(..)`.
pub fn mentions(attribute: &Attribute, word: &str) -> bool {
    !attribute.path().is_ident("doc") && attribute.to_token_stream().to_string().contains(word)
}

pub fn gpu_only(function: &ItemFn) -> TokenStream {
    let ItemFn {
        attrs, vis, sig, ..
    } = function;
    quote! {
        #[cfg(target_os = "cuda")]
        #function

        #[cfg(not(target_os = "cuda"))]
        #(#attrs)*
        #[allow(unused_mut, unused_variables)]
        #vis #sig {
            ::cuda_std::abi::not_on_device()
        }
    }
}

/// The builder keeps a function by its `link_section`.
pub fn externally_visible(function: &ItemFn) -> Result<TokenStream> {
    let names_symbol = |it: &Attribute| mentions(it, "no_mangle") || mentions(it, "export_name");
    if !function.attrs.iter().any(names_symbol) {
        let message =
            "an externally visible function needs a fixed name: add `#[unsafe(no_mangle)]`";
        return Err(Error::new_spanned(&function.sig.ident, message));
    }
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(link_section = ".warpsmith.visible"))]
        #function
    })
}
