//! Runs and checks PTX on the CPU.
