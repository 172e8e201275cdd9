//! Which device a process gets.

use std::fs;

use warpsmith::testing::in_child;
use warpsmith::timing::Timer;
use warpsmith::{Device, cust};

use crate::assert_says;

fn choosing(device: &str, test: impl FnOnce()) -> Option<String> {
    in_child(&[("WARPSMITH_DEVICE", device.as_ref())], test)
}

#[test]
fn the_simulator_needs_no_libcuda_and_refuses_timing() {
    choosing("sim", || {
        let device = Device::open().unwrap();
        assert!(device.is_simulator());
        assert!(
            !fs::read_to_string("/proc/self/maps")
                .unwrap()
                .contains("libcuda")
        );
        assert_says(Timer::new(&device), &["need a GPU"]);
    });
}

#[test]
fn asking_for_a_gpu_never_gives_the_simulator() {
    choosing("gpu", || match Device::open() {
        Ok(device) => assert!(!device.is_simulator()),
        failed => assert_says(failed, &["NVIDIA driver"]),
    });
}

#[test]
fn falling_back_to_the_simulator_is_said_once() {
    let printed = choosing("", || {
        let devices = [Device::open().unwrap(), Device::open().unwrap()];
        println!("simulated: {}", devices[1].is_simulator());
    });
    if let Some(printed) = printed {
        let notices = printed.matches("kernels run on the simulator").count();
        assert_eq!(
            notices,
            printed.matches("simulated: true").count(),
            "{printed}"
        );
    }
}

#[test]
fn an_unknown_choice_is_an_error() {
    choosing("cpu", || {
        assert_says(Device::open(), &["\"cpu\"", "`gpu` or `sim`"])
    });
}

#[test]
fn a_broken_driver_is_an_error_for_cust_too() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libcuda.so.1"), "damaged").unwrap();
    let variables = [
        ("WARPSMITH_DEVICE", "".as_ref()),
        ("LD_LIBRARY_PATH", folder.path().as_ref()),
    ];
    let printed = in_child(&variables, || {
        assert_says(
            Device::open(),
            &["installed but does not work", "file too short"],
        );
        assert!(
            cust::quick_init()
                .unwrap_err()
                .to_string()
                .contains("no usable CUDA driver")
        );
    });
    if let Some(printed) = printed {
        assert!(printed.contains("file too short"), "{printed}");
    }
}

#[test]
fn a_device_that_is_not_there_is_an_error() {
    let count = Device::count().unwrap();
    assert_says(Device::open_nth(count), &[&format!("no device {count}")]);
}

#[test]
fn each_listed_device_opens_by_its_number() -> warpsmith::Result<()> {
    let listed = Device::list()?;
    let ordinals = listed.iter().map(|device| device.ordinal);
    assert!(ordinals.eq(0..Device::count()?.max(1)));
    for device in listed {
        assert_eq!(
            Device::open_nth(device.ordinal)?.properties().name,
            device.name
        );
    }
    Ok(())
}
