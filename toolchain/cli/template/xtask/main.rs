//! `cargo xtask`: Warpsmith's subcommands, for this workspace.

fn main() -> std::process::ExitCode {
    cargo_warpsmith::main()
}
