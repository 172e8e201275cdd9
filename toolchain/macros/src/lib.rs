//! The attributes of Warpsmith's device API. Use them through `cuda_std`, which documents them.

mod functions;
mod instances;
mod kernel;
mod options;
mod plain;
mod statics;
mod variables;

use proc_macro::TokenStream;
use syn::parse::Nothing;
use syn::parse_macro_input;

fn finish(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a function a GPU kernel.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let function = parse_macro_input!(function as syn::ItemFn);
    let expand = |options| instances::expand(&options, function);
    finish(options::Options::parse(options.into()).and_then(expand))
}

/// Puts a static in `global`, `shared`, `constant` or `local` memory. Each thread has its own copy
/// of a `local` one.
#[proc_macro_attribute]
pub fn address_space(space: TokenStream, item: TokenStream) -> TokenStream {
    let space = parse_macro_input!(space as syn::Ident);
    finish(statics::address_space(&space, &parse_macro_input!(item)))
}

/// Lets a struct or enum be copied between host and device.
#[proc_macro_derive(Plain)]
pub fn derive_plain(item: TokenStream) -> TokenStream {
    finish(plain::derive(parse_macro_input!(item)))
}

/// Puts a static in constant memory, where the host can set it.
#[proc_macro_attribute]
pub fn constant(nothing: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(nothing as Nothing);
    finish(variables::expand("constant", parse_macro_input!(item)))
}

/// As `#[constant]`, in global memory: the static may be large, or hold atomics for kernels to write.
#[proc_macro_attribute]
pub fn global(nothing: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(nothing as Nothing);
    finish(variables::expand("global", parse_macro_input!(item)))
}

/// Compiles a function's body for the device alone. On the host the function panics.
#[proc_macro_attribute]
pub fn gpu_only(nothing: TokenStream, function: TokenStream) -> TokenStream {
    parse_macro_input!(nothing as Nothing);
    functions::gpu_only(&parse_macro_input!(function)).into()
}

/// Keeps a `no_mangle` function in the PTX, for other modules to link to.
#[proc_macro_attribute]
pub fn externally_visible(nothing: TokenStream, function: TokenStream) -> TokenStream {
    parse_macro_input!(nothing as Nothing);
    finish(functions::externally_visible(&parse_macro_input!(function)))
}
