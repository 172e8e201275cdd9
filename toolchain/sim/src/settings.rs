//! What the user can adjust about a launch.

use std::cell::Cell;
use std::mem::DropGuard;
use std::num::NonZero;
use std::sync::LazyLock;

/// How launches run. The default comes from the environment variable that each field names.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether to look for races, uses of unwritten memory and missed barriers
    /// (`WARPSMITH_SIM_CHECKS=on|off`). Bad addresses and hangs are always reported.
    pub checks: bool,
    /// How many warp instructions may run without a block finishing (`WARPSMITH_SIM_BUDGET`).
    pub budget: u64,
    /// How many CPU threads run blocks (`WARPSMITH_SIM_THREADS`).
    pub threads: NonZero<usize>,
}

thread_local! {
    static OVERRIDE: Cell<Option<Settings>> = const { Cell::new(None) };
}

/// Runs `f` with `adjust` applied to the settings of the launches that it makes on this thread.
pub fn with_settings<T>(adjust: impl FnOnce(&mut Settings), f: impl FnOnce() -> T) -> T {
    // A bad environment is left for the launch to report.
    let adjusted = Settings::current().ok().map(|mut settings| {
        adjust(&mut settings);
        settings
    });
    let _restore = DropGuard::new(OVERRIDE.replace(adjusted), |before| OVERRIDE.set(before));
    f()
}

impl Settings {
    pub(crate) fn current() -> Result<Self, String> {
        static ENVIRONMENT: LazyLock<Result<Settings, String>> = LazyLock::new(|| {
            let switch = |text: &str| match text {
                "on" => Some(true),
                "off" => Some(false),
                _ => None,
            };
            let cores = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
            Ok(Settings {
                checks: variable("WARPSMITH_SIM_CHECKS", "`on` or `off`", switch)?.unwrap_or(true),
                budget: variable("WARPSMITH_SIM_BUDGET", "a whole number", |text| {
                    text.parse().ok()
                })?
                .unwrap_or(200_000_000),
                threads: variable("WARPSMITH_SIM_THREADS", "1 or more", |text| {
                    text.parse().ok()
                })?
                .unwrap_or(cores),
            })
        });
        OVERRIDE.get().map_or_else(|| ENVIRONMENT.clone(), Ok)
    }
}

/// Reads an environment variable, which may be unset or empty but not malformed.
pub(crate) fn variable<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, String> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let value = value.to_string_lossy();
    parse(&value)
        .map(Some)
        .ok_or_else(|| format!("{name} is `{value}`, but must be {expected}"))
}
