//! An `xtask` for the tests to run.

fn main() -> std::process::ExitCode {
    cargo_warpsmith::main()
}
