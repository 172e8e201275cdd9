//! A generic kernel stays a generic function, and each listed instance is a kernel that calls it.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, GenericArgument, GenericParam, ItemFn, Result, parse_quote};

use crate::kernel;
use crate::options::Options;

pub fn expand(options: &Options, function: ItemFn) -> Result<TokenStream> {
    let ItemFn {
        attrs, vis, sig, ..
    } = &function;
    let name_of = |parameter: &GenericParam| match parameter {
        GenericParam::Type(it) => Some(it.ident.to_string()),
        GenericParam::Const(it) => Some(it.ident.to_string()),
        GenericParam::Lifetime(_) => None,
    };
    let generics: Vec<_> = sig.generics.params.iter().filter_map(name_of).collect();
    let name = &sig.ident;
    if options.instances.is_empty() {
        if generics.is_empty() {
            return kernel::expand(options, function);
        }
        let message = format!(
            "a generic kernel lists its instances: `#[kernel(instances({name}_f32 = <f32>, ..))]`"
        );
        return Err(Error::new_spanned(&sig.generics, message));
    }

    let parameters = kernel::parameters(sig)?;
    let docs: Vec<_> = attrs
        .iter()
        .filter(|it| it.path().is_ident("doc"))
        .collect();
    let mut output = quote!(#[inline(always)] #function);
    for (instance, arguments) in &options.instances {
        if arguments.args.len() != generics.len() {
            let message = format!("`{name}` takes {} generic arguments", generics.len());
            return Err(Error::new_spanned(arguments, message));
        }
        let values: HashMap<_, _> = generics.iter().cloned().zip(&arguments.args).collect();
        let bound = |bound: &Option<syn::Expr>| {
            let concrete = bound
                .as_ref()
                .map(|it| substitute(it.to_token_stream(), &values));
            concrete.map(syn::parse2).transpose()
        };
        let options = Options {
            max_threads: bound(&options.max_threads)?,
            min_blocks: bound(&options.min_blocks)?,
            ..options.clone()
        };
        let names: Vec<_> = parameters
            .iter()
            .map(|it| format_ident!("{}", it.name))
            .collect();
        let types = parameters
            .iter()
            .map(|it| substitute(it.ty.to_token_stream(), &values));
        let unsafety = sig.unsafety;
        let concrete = parse_quote! {
            #(#docs)*
            #[allow(clippy::too_many_arguments)]
            #vis #unsafety fn #instance(#(#names: #types),*) {
                #unsafety { #name::#arguments(#(#names),*) }
            }
        };
        output.extend(kernel::expand(&options, concrete)?);
    }
    Ok(output)
}

/// `tokens`, with each generic parameter replaced by its value.
fn substitute(tokens: TokenStream, values: &HashMap<String, &GenericArgument>) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_colon = |at: Option<usize>| matches!(at.and_then(|at| tokens.get(at)), Some(TokenTree::Punct(it)) if it.as_char() == ':');
    let replace = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), substitute(group.stream(), values)).into_token_stream()
        }
        TokenTree::Ident(name) if !is_colon(at.checked_sub(1)) => {
            match values.get(&name.to_string()) {
                Some(value) if is_colon(Some(at + 1)) => quote!(<#value>),
                Some(value) => Group::new(Delimiter::None, quote!(#value)).into_token_stream(),
                None => name.to_token_stream(),
            }
        }
        other => other.to_token_stream(),
    };
    tokens.iter().enumerate().flat_map(replace).collect()
}
