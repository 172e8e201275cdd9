//! Warpsmith's cargo subcommands.
