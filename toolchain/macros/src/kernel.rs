//! One kernel: its entry on the device, and its launcher on the host.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, Ident, ItemFn, Lifetime, Pat, Result, ReturnType, Signature, Type};

use crate::functions::mentions;
use crate::options::Options;

/// One parameter of a kernel.
pub struct Parameter {
    pub name: Ident,
    /// With its lifetimes elided, so that it can stand outside the function.
    pub ty: Type,
}

struct ElideLifetimes;

impl VisitMut for ElideLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident != "static" {
            lifetime.ident = Ident::new("_", lifetime.ident.span());
        }
    }
}

/// The parameters of a function, if it can be a kernel.
pub fn parameters(signature: &Signature) -> Result<Vec<Parameter>> {
    if let ReturnType::Type(_, ty) = &signature.output {
        let message = "a kernel returns nothing: write its result to an output parameter";
        return Err(Error::new_spanned(ty, message));
    }
    if let Some(token) = signature.asyncness {
        return Err(Error::new_spanned(token, "a kernel cannot be `async`"));
    }
    let parameter = |(index, input): (usize, &FnArg)| {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new_spanned(input, "a kernel cannot be a method"));
        };
        if matches!(&*typed.ty, Type::Reference(it) if it.mutability.is_some()) {
            let message = "a kernel cannot take `&mut`, since every thread would hold it\n\
                           take `Each<T>` for the elements that a thread owns, \
                           or `*mut T` in an `unsafe` kernel";
            return Err(Error::new_spanned(&typed.ty, message));
        }
        let name = match &*typed.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument_{index}"),
        };
        let mut ty = (*typed.ty).clone();
        ElideLifetimes.visit_type_mut(&mut ty);
        Ok(Parameter { name, ty })
    };
    signature.inputs.iter().enumerate().map(parameter).collect()
}

pub fn expand(options: &Options, mut function: ItemFn) -> Result<TokenStream> {
    let parameters = parameters(&function.sig)?;
    let entry = function.sig.ident.unraw().to_string();
    if !entry.is_ascii() {
        let message = "a kernel's name must be ASCII, as PTX requires";
        return Err(Error::new_spanned(&function.sig.ident, message));
    }
    if ["A7", "WARP_SZ", "function_name", "inlined_at"].contains(&&*entry) {
        let message = format!("PTX reserves the name `{entry}`, so rename this kernel");
        return Err(Error::new_spanned(&function.sig.ident, message));
    }
    // The entry is exported and inlined whatever these say.
    function
        .attrs
        .retain(|it| !mentions(it, "no_mangle") && !it.path().is_ident("inline"));

    let descriptor = descriptor(options, &function.sig, &parameters);
    let body = body(&function.sig, &parameters, &entry);
    let launcher = launcher(&parameters, &entry);
    let (count, symbol) = (parameters.len(), symbol("kernel", &entry, &function.sig));
    let ItemFn {
        attrs, vis, sig, ..
    } = &function;
    let docs = attrs
        .iter()
        .filter(|it| it.path().is_ident("doc") || it.path().is_ident("allow"));
    let (name, unsafety) = (&sig.ident, &sig.safety);
    let arguments = parameters.iter().map(
        |Parameter { name, ty }| quote!(#name: impl ::cuda_std::launch::Arg<'launch, fn(#ty)>),
    );
    Ok(quote! {
        #[cfg(target_os = "cuda")]
        #[inline(always)]
        #function

        #[cfg(target_os = "cuda")]
        const _: () = {
            #body
            #[unsafe(export_name = #symbol)]
            static __DESCRIPTOR: ::cuda_std::abi::Descriptor<#count> = #descriptor;
        };

        #[cfg(not(target_os = "cuda"))]
        #(#docs)*
        #[allow(clippy::too_many_arguments, dead_code)]
        #[inline]
        #[track_caller]
        #vis #unsafety fn #name<'launch>(#(#arguments),*) -> ::cuda_std::launch::Call<'launch> {
            // The kernel itself is compiled here too, for the sake of editors and lints.
            // In a scope of its own, it does not hide a parameter of the same name.
            const _: () = {
                #function
                #body
            };
            const __DESCRIPTOR: ::cuda_std::abi::Descriptor<#count> = #descriptor;
            #launcher
        }
    })
}

/// The name under which the builder finds one part of a kernel.
fn symbol(part: &str, entry: &str, signature: &Signature) -> TokenStream {
    let span = signature.ident.span().unwrap();
    let (file, line, column) = (span.file(), span.line(), span.column());
    let start = format!("__warpsmith_{part};{entry};{file}:{line}:{column};");
    quote!(::core::concat!(#start, ::core::module_path!()))
}

fn descriptor(options: &Options, signature: &Signature, parameters: &[Parameter]) -> TokenStream {
    let bound = |bound: &Option<syn::Expr>| match bound {
        Some(bound) => quote!(::core::option::Option::Some((#bound) as u64)),
        None => quote!(::core::option::Option::None),
    };
    let (max_threads, min_blocks) = (bound(&options.max_threads), bound(&options.min_blocks));
    let cluster = bound(&options.cluster);
    let (name, floats) = (&signature.ident, options.floats as u64);
    let types: Vec<_> = parameters.iter().map(|it| &it.ty).collect();
    let text = quote!(::#name(#(#types),*))
        .to_string()
        .replace(char::is_whitespace, "");
    let refusals = types.iter().map(|ty| {
        quote_spanned! {ty.span()=>
            ::cuda_std::abi::assert_on_device::<
                ::cuda_std::abi::Answer<{ ::cuda_std::abi::Probe::<#ty>::BORROWS_OWNER }>,
                ::cuda_std::abi::Answer<{ ::cuda_std::abi::Probe::<#ty>::IS_FUNCTION }>,
            >();
        }
    });
    quote! {{
        #[allow(unused_imports)]
        use ::cuda_std::abi::{Fallback as _, Probe};
        #(#refusals)*
        #[allow(clippy::unnecessary_cast)]
        ::cuda_std::abi::Descriptor::new(
            ::core::concat!(::core::module_path!(), #text),
            #max_threads,
            #min_blocks,
            #cluster,
            #floats,
            [#(Probe::<#types>::SHAPE.read_only(Probe::<#types>::READ_ONLY)),*],
        )
    }}
}

/// A function that calls the kernel, given the address of each argument.
fn body(signature: &Signature, parameters: &[Parameter], entry: &str) -> TokenStream {
    let address = |index| format_ident!("address_{index}", span = Span::mixed_site());
    let addresses: Vec<_> = (0..parameters.len()).map(address).collect();
    let [covered, general] = [true, false].map(|covered| {
        parameters.iter().zip(&addresses).map(move |(Parameter { ty, .. }, address)| {
            quote_spanned!(ty.span()=> ::cuda_std::abi::Probe::<#ty>::read(#address, #covered))
        })
    });
    let (name, symbol) = (&signature.ident, symbol("body", entry, signature));
    let types: Vec<_> = parameters.iter().map(|it| &it.ty).collect();
    quote! {
        // This compiles only if the kernel accepts borrows that end with the launch. One that asked
        // for `'a: 'static` could keep a buffer in a static.
        #[allow(clippy::too_many_arguments, clippy::unit_arg, dead_code, unused_unsafe)]
        unsafe fn __borrows_for_the_launch(#(#addresses: #types),*) {
            // SAFETY: nothing calls this.
            unsafe { #name(#(#addresses),*) }
        }

        #[cfg_attr(target_os = "cuda", unsafe(export_name = #symbol))]
        #[allow(clippy::too_many_arguments, clippy::unit_arg, unused_unsafe)]
        unsafe extern "C" fn __body(#(#addresses: *const u8),*) {
            #[allow(unused_imports)]
            use ::cuda_std::abi::Fallback as _;
            // SAFETY: the builder's entry passes the address of each argument.
            unsafe {
                // The constant keeps a kernel without such outputs from being compiled twice.
                if const { false #(|| ::cuda_std::abi::Probe::<#types>::FLAGS_AT.is_some())* } {
                    if false #(|| ::cuda_std::abi::is_covered(#addresses, ::cuda_std::abi::Probe::<#types>::FLAGS_AT))* {
                        return #name(#(#covered),*);
                    }
                }
                #name(#(#general),*)
            }
        }
    }
}

/// Statements that pack the arguments into a `Call`.
fn launcher(parameters: &[Parameter], entry: &str) -> TokenStream {
    let [call, misfit] = ["call", "misfit"].map(|name| Ident::new(name, Span::mixed_site()));
    let names = parameters.iter().map(|it| &it.name);
    quote! {
        static __KERNEL: ::cuda_std::launch::Kernel = ::cuda_std::launch::Kernel {
            name: #entry,
            fingerprint: __DESCRIPTOR.fingerprint(),
            max_threads: __DESCRIPTOR.max_threads(),
            cluster: __DESCRIPTOR.cluster(),
            slot: ::core::sync::atomic::AtomicU32::new(0),
        };
        // SAFETY: `Arg` matches each argument to its parameter, and an unsafe kernel's launcher is
        // unsafe too.
        #[allow(unused_mut)]
        unsafe {
            let mut #call = ::cuda_std::launch::Call::new(&__KERNEL);
            #(if let ::core::result::Result::Err(#misfit) = ::cuda_std::launch::Arg::pass(#names, &mut #call) {
                #call.refuse(#misfit)
            })*
            #call
        }
    }
}
