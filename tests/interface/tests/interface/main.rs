//! The device API, on whichever device the machine has.

mod atomics;
mod generics;
mod halves;
mod ported;
mod special;
mod system;
mod warps;

use std::sync::LazyLock;

use cuda_std::launch::Call;
use warpsmith::{Architecture, Device, Error, Image, Kernels, Launch, Result};

const IMAGE: Image = warpsmith::include_kernels!("interface_kernels");

fn open() -> Result<(Device, Kernels)> {
    let device = Device::open()?;
    let kernels = device.load(IMAGE)?;
    Ok((device, kernels))
}

/// A compute capability such as 75.
fn architecture(capability: u32) -> Architecture {
    let (major, minor) = (capability / 10, capability % 10);
    Architecture { major, minor }
}

/// Runs `test` on the code for the device, and on that for each older architecture.
fn on_each_build(test: impl Fn(&Device, &Kernels) -> Result<()>) -> Result<()> {
    static BUILDS: LazyLock<Vec<Kernels>> = LazyLock::new(|| {
        let (device, newest) = open().unwrap();
        let older = [75, 80].map(architecture).into_iter();
        let older = older.filter(|&older| older < device.properties().architecture);
        let load = |older| device.load(IMAGE.up_to(older)).unwrap();
        older.map(load).chain([newest]).collect()
    });
    BUILDS.iter().try_for_each(|it| test(it.device(), it))
}

/// Asserts that the kernel `name` has each of `wanted`, and none of `unwanted`.
#[track_caller]
fn assert_code(capability: u32, name: &str, wanted: &[&str], unwanted: &[&str]) {
    let parts = IMAGE.code_for(architecture(capability)).unwrap();
    let (_, rest) = (parts.iter().find(|part| part.has(name)).unwrap().ptx)
        .split_once(&format!(".entry {name}("))
        .unwrap();
    let (code, _) = rest.split_once("\n}\n").unwrap();
    for part in wanted {
        assert!(code.contains(part), "no `{part}` in:\n{code}");
    }
    for part in unwanted {
        assert!(!code.contains(part), "`{part}` in:\n{code}");
    }
}

/// The message with which a launch panics.
fn panic_of(kernels: &Kernels, launch: Launch, call: Call<'_>) -> String {
    let launched = kernels.launch(launch, call);
    match launched.and_then(|()| kernels.device().synchronize()) {
        Err(Error::Panic(panic)) => panic.message,
        other => panic!("expected a panic, not {other:?}"),
    }
}
