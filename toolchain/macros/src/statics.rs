//! Attributes on statics.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Ident, ItemStatic, Result, StaticMutability};

pub fn address_space(space: &Ident, item: &ItemStatic) -> Result<TokenStream> {
    if !["global", "shared", "constant", "local"]
        .iter()
        .any(|name| space == name)
    {
        return Err(Error::new_spanned(
            space,
            "expected `global`, `shared`, `constant` or `local`",
        ));
    }
    if space == "shared" && matches!(item.mutability, StaticMutability::None) {
        let message = "shared memory starts uninitialised: \
                       write `static mut NAME: [MaybeUninit<T>; N]`";
        return Err(Error::new_spanned(&item.ident, message));
    }
    // Safe code would get a `&'static` into one thread's stack.
    if space == "local" && matches!(item.mutability, StaticMutability::None) {
        let message = "local memory ends with its thread: write `static mut`";
        return Err(Error::new_spanned(&item.ident, message));
    }
    // Safe code could write to it through a cell or an atomic.
    let ty = &item.ty;
    let read_only = (space == "constant").then(|| {
        quote! {
            #[cfg(target_os = "cuda")]
            const _: () = ::cuda_std::abi::assert_read_only::<#ty>();
        }
    });
    let placed = place(&space.to_string(), item);
    Ok(quote!(#placed #read_only))
}

/// The builder moves a static by its `link_section`.
pub fn place(space: &str, item: &ItemStatic) -> TokenStream {
    let section = format!(".warpsmith.{space}");
    quote! {
        #[cfg_attr(target_os = "cuda", unsafe(link_section = #section))]
        #item
    }
}
