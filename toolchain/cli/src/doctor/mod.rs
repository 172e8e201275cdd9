//! `doctor`: what is installed, what is missing, and how to mend it.

use std::ffi::{CStr, c_char, c_int};

use anyhow::{Result, ensure};
use cuda_builder::Tool;
use libloading::Library;

use crate::project;

/// CUDA 12.0, as the driver counts.
const OLDEST_DRIVER: c_int = 12_000;

/// How one thing stands.
enum State {
    Found(String),
    /// Not here, and nothing is the worse for it yet.
    Absent(String),
    /// Not here or not working, with what mends it.
    Broken(String),
}

pub(crate) fn run() -> Result<()> {
    let root = project::root()?;
    let tools = cuda_builder::survey(&root).into_iter();
    let mut findings = Vec::from_iter(tools.map(|tool| (tool.name, state(tool))));
    findings.push(("NVIDIA's driver", driver()));
    if root.join("gpu").exists() {
        findings.push(("cust's CUDA folder", cuda_folder()?));
    }

    let mut broken = 0;
    for (name, state) in findings {
        let (verdict, detail) = match state {
            State::Found(detail) => ("ok", detail),
            State::Absent(detail) => ("absent", detail),
            State::Broken(detail) => ("MEND", detail),
        };
        broken += usize::from(verdict == "MEND");
        println!("{verdict:7} {name}: {detail}");
    }
    ensure!(broken == 0, "mend the {broken} marked above");
    Ok(())
}

fn state(tool: Tool) -> State {
    match tool {
        Tool {
            path: Some(path), ..
        } => State::Found(path.display().to_string()),
        Tool {
            fetchable: true, ..
        } => State::Absent("it is fetched when first needed".into()),
        Tool {
            required: false,
            remedy,
            ..
        } => State::Absent(format!("optional; {remedy}")),
        Tool { remedy, .. } => State::Broken(format!("missing; {remedy}")),
    }
}

/// Whether cargo gives `cust`'s build script the folder that it insists on.
fn cuda_folder() -> Result<State> {
    let mut config = project::cargo();
    config.args([
        "-Zunstable-options",
        "config",
        "get",
        "env.CUDA_LIBRARY_PATH",
    ]);
    let configured = config
        .env("RUSTC_BOOTSTRAP", "1")
        .output()?
        .status
        .success();
    Ok(
        if configured || std::env::var_os("CUDA_LIBRARY_PATH").is_some() {
            State::Found("CUDA_LIBRARY_PATH is set".into())
        } else {
            State::Broken(
            "not set; run `mkdir -p .cargo/no-cuda/lib64 && touch .cargo/no-cuda/lib64/libcuda.so`, \
             and under [env] in .cargo/config.toml add \
             `CUDA_LIBRARY_PATH = { value = \".cargo/no-cuda\", relative = true }`"
                .into(),
        )
        },
    )
}

fn driver() -> State {
    // SAFETY: the driver's initialisers have no preconditions.
    let Ok(library) = (unsafe { Library::new("libcuda.so.1") }) else {
        return State::Absent("kernels run on the simulator".into());
    };
    match describe(&library) {
        Ok(description) => State::Found(description),
        Err(error) => State::Broken(format!(
            "{error}; see what `nvidia-smi` says, or set WARPSMITH_DEVICE=sim"
        )),
    }
}

/// The driver's version and its devices.
fn describe(library: &Library) -> Result<String> {
    macro_rules! call {
        ($name:ident($($argument:expr => $ty:ty),*)) => {{
            // SAFETY: the function has this signature in cuda.h, and each pointer is to a local.
            let status = unsafe {
                library.get::<unsafe extern "C" fn($($ty),*) -> u32>(stringify!($name))?($($argument),*)
            };
            ensure!(status == 0, "{} failed with code {status}", stringify!($name));
        }};
    }
    let (mut version, mut count) = (0, 0);
    call!(cuDriverGetVersion(&raw mut version => *mut c_int));
    let cuda = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
    ensure!(
        version >= OLDEST_DRIVER,
        "it supports {cuda}, and 12.0 is needed"
    );
    call!(cuInit(0 => u32));
    call!(cuDeviceGetCount(&raw mut count => *mut c_int));
    let mut parts = vec![cuda];
    for ordinal in 0..count {
        let (mut device, mut name) = (0, [0u8; 256]);
        call!(cuDeviceGet(&raw mut device => *mut c_int, ordinal => c_int));
        call!(cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, 255 => c_int, device => c_int));
        parts.push(
            CStr::from_bytes_until_nul(&name)?
                .to_string_lossy()
                .into_owned(),
        );
    }
    Ok(parts.join(", "))
}
