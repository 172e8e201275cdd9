use cuda_std::launch::{Arg, Call, Kernel};
use runtime_kernels::{SETTING, read_table, shape};
use warpsmith::{Architecture, Code, Device, Entry, Image, Kernels, Launch, Result};

use crate::{IMAGE, assert_says, open};

pub const ANSWER: &str = "
.version 7.0
.target sm_75
.address_size 64
.visible .entry answer(.param .u64 output) {
    .reg .b64 %address;
    ld.param.u64 %address, [output];
    st.u32 [%address], 42;
    ret;
}";

fn load_ptx(ptx: &str) -> Result<Kernels> {
    // SAFETY: these tests launch only `answer`, with a pointer.
    unsafe { Device::open()?.load_ptx(ptx) }
}

/// The test kernels, with their code changed.
fn altered(device: &Device, change: impl FnOnce(&Code) -> Code) -> Result<Kernels> {
    let code = change(&IMAGE.code_for(device.properties().architecture)?[0]);
    // SAFETY: no change makes a fingerprint stand for another kernel.
    device.load(unsafe { Image::new("altered", vec![code].leak()) })
}

fn launch_shape(kernels: &Kernels) -> Result<[u32; 3]> {
    let mut seen = kernels.device().zeroed(1)?;
    kernels.launch(Launch::new(3, 1), shape(&mut seen))?;
    Ok(seen.to_vec()?[0][0])
}

#[test]
fn hand_written_ptx_runs() -> Result<()> {
    static KERNEL: Kernel = Kernel::named("answer");
    let kernels = load_ptx(ANSWER)?;
    let mut output = kernels.device().zeroed::<u32>(1)?;
    // SAFETY: the entry takes one pointer, and writes one word there.
    let call = unsafe {
        let mut call = Call::new(&KERNEL);
        Arg::<fn(*mut u32)>::pass(&mut output, &mut call).unwrap();
        call
    };
    kernels.launch(Launch::new(1, 1), call)?;
    assert_eq!(output.to_vec()?, [42]);
    Ok(())
}

#[test]
fn rejected_ptx_comes_with_the_compilers_log() {
    let broken = ANSWER.replace("[%address], 42", "[%address], %nowhere");
    assert_says(load_ptx(&broken), &["rejected", "line 8", "%nowhere"]);
    assert_says(load_ptx(&ANSWER.replace("ret", "\0")), &["rejected", "NUL"]);
}

#[test]
fn ptx_from_the_future_names_both_versions() -> Result<()> {
    let driver = Device::open()?.properties().driver_version;
    let driver = format!("CUDA {}.{} driver", driver / 1000, driver % 1000 / 10);
    assert_says(
        load_ptx(&ANSWER.replace("7.0", "19.9")),
        &["PTX 19.9, too new", &driver],
    );
    Ok(())
}

#[test]
fn the_best_architecture_is_chosen() {
    const fn code(arch: &'static str) -> Code {
        Code {
            arch,
            ptx: "",
            cubin: &[],
            entries: &[],
        }
    }
    const CODES: &[Code] = &[
        code("sm_90a"),
        code("sm_75"),
        code("sm_100f"),
        code("sm_90"),
        code("sm_80"),
    ];
    // SAFETY: there are no entries.
    let image = unsafe { Image::new("many", CODES) };
    let choice = |major, minor| {
        image
            .code_for(Architecture { major, minor })
            .map(|parts| parts[0].arch)
    };
    let cases = [
        (7, 5, "sm_75"),
        (8, 9, "sm_80"),
        (9, 0, "sm_90a"),
        (10, 3, "sm_100f"),
        (12, 0, "sm_90"),
    ];
    for (major, minor, expected) in cases {
        assert_eq!(choice(major, minor).unwrap(), expected);
    }
    let [ampere, hopper] = [8, 9].map(|major| Architecture { major, minor: 0 });
    assert_eq!(
        image.up_to(ampere).code_for(hopper).unwrap()[0].arch,
        "sm_80"
    );
    assert_says(choice(7, 0), &["`many`", "sm_90a, sm_75", "sm_70 device"]);
}

#[test]
fn machine_code_that_the_driver_refuses_gives_way_to_ptx() -> Result<()> {
    let device = Device::open()?;
    let arch = device.properties().architecture.to_string().leak();
    let kernels = altered(&device, |code| Code {
        arch,
        cubin: &[7; 64],
        ..*code
    })?;
    assert_eq!(launch_shape(&kernels)?, [3, 1, 1]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn machine_code_spares_the_drivers_compiler_on_its_own_generation() -> Result<()> {
    let device = Device::open()?;
    let without_ptx = altered(&device, |code| Code {
        ptx: "not PTX",
        ..*code
    });
    match device.properties().architecture.major {
        7 | 9 => assert_eq!(launch_shape(&without_ptx?)?, [3, 1, 1]),
        _ => assert_says(without_ptx, &["rejected"]),
    }
    Ok(())
}

#[test]
fn an_absent_or_different_kernel_is_not_launched() -> Result<()> {
    let (device, kernels) = open()?;
    assert_eq!(launch_shape(&kernels)?, [3, 1, 1]);

    let absent = altered(&device, |code| Code {
        entries: &[],
        ..*code
    })?;
    assert!(kernels.contains("shape") && !absent.contains("shape"));
    assert_says(
        launch_shape(&absent),
        &["no kernel `shape` in `altered` as built for sm_"],
    );

    let entries = &[Entry {
        name: "shape",
        fingerprint: 1,
    }];
    let different = altered(&device, |code| Code { entries, ..*code })?;
    assert_says(launch_shape(&different), &["`shape`", "signature"]);
    Ok(())
}

#[test]
fn a_constant_is_set_between_launches() -> Result<()> {
    let (device, kernels) = open()?;
    let mut seen = device.zeroed(8)?;
    kernels.launch(Launch::over(4), read_table(seen.slice_mut(..4)))?;
    // SAFETY: `TABLE` is a `[u32; 4]`, and the other calls fail before they touch anything.
    unsafe {
        kernels.set_global("TABLE", &[5u32, 6, 7, 8])?;
        assert_eq!(kernels.global::<[u32; 4]>("TABLE")?, [5, 6, 7, 8]);
        assert_says(kernels.set_global("TABLE", &0u8), &["16 bytes", "has 1"]);
        assert_says(kernels.global::<u8>("CHAIR"), &["no global `CHAIR`"]);
    }
    kernels.launch(Launch::over(4), read_table(seen.slice_mut(4..)))?;
    assert_eq!(seen.to_vec()?, [1, 2, 3, 4, 5, 6, 7, 8]);
    Ok(())
}

#[test]
fn a_part_is_loaded_only_when_it_is_needed() -> Result<()> {
    let device = Device::open()?;
    let code = &IMAGE.code_for(device.properties().architecture)?[0];
    let broken = Code {
        ptx: "nonsense",
        cubin: &[],
        entries: &[],
        ..*code
    };
    // SAFETY: the entries are with their own code.
    let image = unsafe { Image::new("two parts", vec![broken, Code { ..*code }].leak()) };
    let kernels = device.load(image)?;
    assert_eq!(launch_shape(&kernels)?, [3, 1, 1]);
    assert_says(kernels.get(&SETTING), &["rejected"]);
    Ok(())
}
