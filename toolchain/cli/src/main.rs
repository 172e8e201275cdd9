//! `cargo warpsmith`.

fn main() -> std::process::ExitCode {
    cargo_warpsmith::main()
}
