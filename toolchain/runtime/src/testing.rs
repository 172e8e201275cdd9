//! Tests that need a process of their own.
//!
//! Each function here takes the whole body of a `#[test]`, and may run that test again in a child
//! process. If it fails there, it fails here, with the child's output.

use std::ffi::OsStr;
use std::process::Command;

use crate::driver::{Driver, driver};

/// Set in the child.
const MARK: &str = "WARPSMITH_TEST_CHILD";

/// Runs a test in which a kernel panics or faults. On a GPU that spoils every later call of the
/// process, so there the test gets its own.
pub fn isolated(test: impl FnOnce()) {
    unless_simulated(&[], test);
}

/// Runs a test on the simulator, even on a machine with a GPU.
pub fn simulated(test: impl FnOnce()) {
    unless_simulated(&[("WARPSMITH_DEVICE", "sim".as_ref())], test);
}

fn unless_simulated(variables: &[(&str, &OsStr)], test: impl FnOnce()) {
    if driver().is_ok_and(Driver::is_simulator) {
        test();
    } else {
        in_child(variables, test);
    }
}

/// Runs a test in a child process with these environment variables, and returns what it printed:
/// standard output, then standard error. In the child itself, the result is `None`.
pub fn in_child(variables: &[(&str, &OsStr)], test: impl FnOnce()) -> Option<String> {
    if std::env::var_os(MARK).is_some() {
        test();
        return None;
    }
    let thread = std::thread::current();
    let name = thread
        .name()
        .expect("the test harness names each test's thread");
    let output = Command::new(std::env::current_exe().expect("the test program has a path"))
        .args(["--exact", name, "--include-ignored", "--nocapture"])
        .envs(variables.iter().copied())
        .env(MARK, "1")
        .output()
        .expect("the test program starts again");
    let printed = String::from_utf8_lossy_owned([output.stdout, output.stderr].concat());
    let passed = output.status.success() && printed.contains("ok. 1 passed");
    assert!(
        passed,
        "`{name}` did not pass in its own process:\n{printed}"
    );
    Some(printed)
}
