use runtime_kernels::{INDEX_LINE, index};
use warpsmith::testing::{in_child, isolated, simulated};
use warpsmith::{Error, Kernels, Launch, Panic, Result};

use crate::{count, open};

/// Has thread 5 of block 2 read element `at` of four.
fn read(kernels: &Kernels, at: usize) -> Result<u32> {
    let device = kernels.device();
    let (values, mut output) = (device.upload(&count(4))?, device.zeroed(96)?);
    kernels.launch(Launch::new(3, 32), index(69, at, &values, &mut output))?;
    Ok(output.to_vec()?[69])
}

fn panic_of(result: Result<u32>) -> Panic {
    match result {
        Err(Error::Panic(panic)) => *panic,
        other => panic!("expected a kernel's panic, got {other:?}"),
    }
}

fn out_of_bounds(at: usize) -> String {
    format!("index out of bounds: the len is 4 but the index is {at}")
}

#[test]
fn a_panic_says_what_where_and_who() {
    isolated(|| {
        let (_, kernels) = open().unwrap();
        let panic = panic_of(read(&kernels, 9));
        assert_eq!(panic.message, out_of_bounds(9));
        assert!(panic.file.ends_with("src/lib.rs"), "{}", panic.file);
        assert_eq!((panic.line, panic.column), (INDEX_LINE, 23));
        assert_eq!((panic.block, panic.thread), ([2, 0, 0], [5, 0, 0]));
    });
}

#[test]
fn simulated_panics_stay_with_their_own_launch() {
    simulated(|| {
        let (_, kernels) = open().unwrap();
        std::thread::scope(|scope| {
            for at in 4..8 {
                let kernels = &kernels;
                scope.spawn(move || {
                    for _ in 0..10 {
                        assert_eq!(panic_of(read(kernels, at)).message, out_of_bounds(at));
                        assert_eq!(read(kernels, 3).unwrap(), 3);
                    }
                });
            }
        });
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_panic_explains_every_later_failure() {
    isolated(|| {
        let (device, kernels) = open().unwrap();
        let first = panic_of(read(&kernels, 9));
        drop(kernels);
        assert_eq!(panic_of(device.synchronize().map(|()| 0)), first);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_panic_that_nobody_waits_for_is_printed() {
    let printed = in_child(&[], || {
        let (device, kernels) = open().unwrap();
        let (values, mut output) = (device.zeroed(4).unwrap(), device.zeroed(1).unwrap());
        kernels
            .launch(Launch::over(1), index(0, 9, &values, &mut output))
            .unwrap();
    });
    if let Some(printed) = printed {
        assert_eq!(printed.matches(&out_of_bounds(9)).count(), 1, "{printed}");
    }
}
