//! A kernel's panic comes back as an error that says what, where and who.

use std::panic::catch_unwind;
use std::sync::Mutex;

use panics_kernels as kernels;
use warpsmith::{Buffer, Device, Error, Image, Kernels, Launch, Panic, include_kernels};

const RELEASE: Image = include_kernels!("panics_kernels");
const CHECKED: Image = include_kernels!("checked_kernels");
const FOUR: [u32; 4] = [1, 2, 3, 4];

/// Runs `test` in a process of its own, which has its own panic hook and its own context to spoil.
fn isolated(image: Image, test: impl FnOnce(&Kernels, &Buffer<u32>)) {
    warpsmith::testing::in_child(&[], || {
        let device = Device::open().unwrap();
        test(&device.load(image).unwrap(), &device.upload(&FOUR).unwrap());
    });
}

/// The panic that a launch ends in, by the next synchronisation.
fn report(kernels: &Kernels, launched: warpsmith::Result<()>) -> Panic {
    match launched.and_then(|()| kernels.device().synchronize()) {
        Err(Error::Panic(panic)) => *panic,
        other => panic!("expected a panic, but got {other:?}"),
    }
}

/// A path, less the folder that each target has `core`'s source in.
fn within_library(file: &str) -> String {
    file.rsplit("/library/").next().unwrap().into()
}

/// The message, file, line and column with which `function` panics on the host.
fn on_host(function: fn(&[u32], usize) -> u32) -> (String, String, u32, u32) {
    static SEEN: Mutex<Option<(String, String, u32, u32)>> = Mutex::new(None);
    std::panic::set_hook(Box::new(|info| {
        let (message, at) = (info.payload_as_str().unwrap(), info.location().unwrap());
        *SEEN.lock().unwrap() = Some((
            message.into(),
            within_library(at.file()),
            at.line(),
            at.column(),
        ));
    }));
    catch_unwind(|| function(&FOUR, 9)).unwrap_err();
    drop(std::panic::take_hook());
    SEEN.lock().unwrap().take().unwrap()
}

macro_rules! as_on_the_host {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            isolated(RELEASE, |loaded, x| {
                let mut results = loaded.device().zeroed(6 * 32).unwrap();
                let call = kernels::$name(x, 9, 5 * 32 + 21, &mut results);
                let panic = report(loaded, loaded.launch(Launch::new([2, 3], [4, 4, 2]), call));
                assert_eq!((panic.block, panic.thread), ([1, 2, 0], [1, 1, 1]));
                let Panic { message, file, line, column, .. } = panic;
                assert_eq!((message, within_library(&file), line, column), on_host(kernels::native::$name));
            });
        }
    )*};
}

as_on_the_host! {
    index range_start range_end range_order copy_lengths unwrap expect division remainder_overflow
    assertion integers floats equality clamp formatted inequality error borrowed char_boundary
}

#[test]
fn a_million_threads_give_one_consistent_report() {
    isolated(RELEASE, |loaded, x| {
        let mut results = loaded.device().zeroed(1 << 20).unwrap();
        let call = kernels::everyone(x, &mut results);
        let panic = report(loaded, loaded.launch(Launch::new(4096, 256), call));
        let index = 4 + panic.block[0] * 256 + panic.thread[0];
        let expected = format!("index out of bounds: the len is 4 but the index is {index}");
        assert_eq!(panic.message, expected);
    });
}

#[test]
fn a_panic_ends_the_threads_that_wait_at_a_barrier() {
    isolated(RELEASE, |loaded, x| {
        let mut results = loaded.device().zeroed(128).unwrap();
        let call = kernels::before_barrier(x, 9, &mut results);
        let panic = report(loaded, loaded.launch(Launch::new(1, 128), call));
        assert_eq!(
            panic.message,
            "index out of bounds: the len is 4 but the index is 9"
        );
        assert_eq!(panic.thread, [37, 0, 0]);
    });
}

#[test]
fn a_check_is_kept_although_nothing_uses_its_result() {
    isolated(RELEASE, |loaded, x| {
        let launch = |index| loaded.launch(Launch::new(1, 1), kernels::unused(x, index));
        launch(3)
            .and_then(|()| loaded.device().synchronize())
            .unwrap();
        let message = report(loaded, launch(9)).message;
        assert_eq!(message, "called `Option::unwrap()` on a `None` value");
    });
}

#[test]
fn a_panic_while_formatting_leaves_the_first_report() {
    isolated(RELEASE, |loaded, _| {
        let launched = loaded.launch(Launch::new(2, 64), kernels::twice(9));
        assert_eq!(report(loaded, launched).message, "the first, ");
    });
}

#[test]
fn a_long_message_is_cut() {
    isolated(RELEASE, |loaded, _| {
        let launched = loaded.launch(Launch::new(1, 1), kernels::long_message(1500));
        assert_eq!(report(loaded, launched).message, "-".repeat(1024));
    });
}

/// Checks that a build which is not `release` refuses to add `step` to 201, with `message`.
fn refusal_of(step: u8, message: &str) {
    isolated(CHECKED, |loaded, _| {
        let mut values = loaded.device().upload(&[200u8]).unwrap();
        loaded
            .launch(Launch::over(1), checked_kernels::increment(1, &mut values))
            .unwrap();
        assert_eq!(values.to_vec().unwrap(), [201]);
        let launched = loaded.launch(
            Launch::over(1),
            checked_kernels::increment(step, &mut values),
        );
        assert_eq!(report(loaded, launched).message, message);
    });
}

#[test]
fn a_debug_build_checks_overflow() {
    refusal_of(100, "attempt to add with overflow");
}

#[test]
fn a_debug_build_checks_debug_assertions() {
    refusal_of(7, "assertion failed: step != 7");
}
