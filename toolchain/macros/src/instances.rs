//! A generic kernel stays a generic function, and each listed instance is a kernel that calls it.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, Expr, GenericArgument, GenericParam, Generics, Ident, ItemFn, Result, Type, TypeParam,
    TypeParamBound, TypePath, WherePredicate, parse_quote,
};

use crate::kernel;
use crate::options::Options;

/// The argument for each generic parameter.
type Values = HashMap<String, TokenStream>;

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
        let values = generics
            .iter()
            .cloned()
            .zip(arguments.args.iter().map(value));
        let values: Values = values.collect();
        let bound = |bound: &Option<Expr>| {
            let concrete = bound
                .as_ref()
                .map(|it| substitute(it.to_token_stream(), &values));
            concrete.map(syn::parse2).transpose()
        };
        let options = Options {
            max_threads: bound(&options.max_threads)?,
            min_blocks: bound(&options.min_blocks)?,
            cluster: bound(&options.cluster)?,
            ..options.clone()
        };
        // These names are the macro's own, so that none hides the function.
        let own = |name: &Ident| name.span().resolved_at(Span::mixed_site());
        let names: Vec<_> = (parameters.iter())
            .map(|it| format_ident!("{}", it.name, span = own(&it.name)))
            .collect();
        let mut aliases = Aliases {
            instance,
            generics: &sig.generics,
            values: &values,
            items: Vec::new(),
        };
        let types: Vec<_> = parameters
            .iter()
            .map(|it| aliases.concrete(&it.ty))
            .collect();
        output.extend(aliases.items);
        let unsafety = &sig.safety;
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

/// An argument as it can stand in an expression, where its braces must not draw a warning.
fn value(argument: &GenericArgument) -> TokenStream {
    match argument {
        GenericArgument::Const(Expr::Block(it)) => {
            let statements = &it.block.stmts;
            quote!({ #(#statements)* })
        }
        other => other.to_token_stream(),
    }
}

/// Names the associated types in one instance's signature. `T::Item` has a meaning only where `T`
/// is a parameter with bounds, as it is in an alias.
struct Aliases<'a> {
    instance: &'a Ident,
    generics: &'a Generics,
    values: &'a Values,
    items: Vec<TokenStream>,
}

impl Aliases<'_> {
    fn concrete(&mut self, ty: &Type) -> TokenStream {
        let mut ty = ty.clone();
        self.visit_type_mut(&mut ty);
        substitute(ty.to_token_stream(), self.values)
    }

    /// The traits that bound `parameter`, inline or in the `where` clause.
    fn traits(&self, parameter: &TypeParam) -> TokenStream {
        let predicates = self
            .generics
            .where_clause
            .iter()
            .flat_map(|it| &it.predicates);
        let is_it = |ty: &Type| matches!(ty, Type::Path(it) if it.path.is_ident(&parameter.ident));
        let later = predicates.filter_map(|predicate| match predicate {
            WherePredicate::Type(it) if is_it(&it.bounded_ty) => Some(&it.bounds),
            _ => None,
        });
        let bounds = parameter.bounds.iter().chain(later.flatten());
        let traits = bounds.filter(|bound| matches!(bound, TypeParamBound::Trait(_)));
        quote!(#(#traits)+*)
    }
}

impl VisitMut for Aliases<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
        let segments = &ty.path.segments;
        let mut parameters = self.generics.type_params();
        let owner = parameters.find(|it| it.ident == segments[0].ident);
        let Some(owner) = owner.filter(|_| ty.qself.is_none() && segments.len() > 1) else {
            return visit_mut::visit_type_path_mut(self, ty);
        };
        let (name, mut others) = (&owner.ident, self.values.clone());
        others.remove(&name.to_string());
        let alias = format_ident!("__{}_{}", self.instance, self.items.len());
        let traits = substitute(self.traits(owner), &others);
        let path = substitute(ty.to_token_stream(), &others);
        self.items.push(quote! {
            #[allow(non_camel_case_types, type_alias_bounds)]
            type #alias<#name: #traits> = #path;
        });
        *ty = parse_quote!(#alias<#name>);
    }
}

/// `tokens`, with each generic parameter replaced by its value.
fn substitute(tokens: TokenStream, values: &Values) -> TokenStream {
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
