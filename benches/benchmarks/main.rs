//! Benchmarks, one subcommand each: `cargo bench -- --help`.

fn main() {}
