//! Attributes on statics.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Ident, ItemStatic, Result, StaticMutability};

/// The builder moves a static by its `link_section`.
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
    let section = format!(".warpsmith.{space}");
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(link_section = #section))]
        #item
    })
}
