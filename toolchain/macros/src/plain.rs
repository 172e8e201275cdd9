//! `#[derive(Plain)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

pub fn derive(mut item: DeriveInput) -> Result<TokenStream> {
    let fields: Vec<_> = match &item.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|it| &it.fields).collect(),
        Data::Union(_) => {
            return Err(Error::new_spanned(
                &item.ident,
                "a union cannot derive `Plain`",
            ));
        }
    };
    let bounds = &mut item.generics.make_where_clause().predicates;
    bounds.push(parse_quote!(Self: ::core::marker::Copy + 'static));
    for ty in fields.iter().map(|field| &field.ty) {
        bounds.push(parse_quote!(#ty: ::cuda_std::Plain));
    }
    let name = &item.ident;
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    Ok(quote! {
        // SAFETY: every field is `Plain`.
        #[automatically_derived]
        unsafe impl #generics ::cuda_std::Plain for #name #arguments #bounds {}
    })
}
