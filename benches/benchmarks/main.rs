//! Benchmarks, one subcommand each: `cargo bench -- --help`. `docs/benchmarks.md` has the figures.

mod options;
mod table;

use clap::{Parser, Subcommand, ValueEnum};

use self::options::{Absent, Options};

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    benchmark: Option<Benchmark>,
    #[command(flatten)]
    options: Options,
    /// Cargo passes this to every benchmark.
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, Subcommand, ValueEnum)]
enum Benchmark {
    /// Every benchmark below (the default)
    All,
}

impl Benchmark {
    fn run(self, options: &Options) -> anyhow::Result<()> {
        match self {
            Self::All => all(options),
        }
    }
}

fn all(options: &Options) -> anyhow::Result<()> {
    for &benchmark in Benchmark::value_variants().iter().filter(|&&it| it != Benchmark::All) {
        let name = benchmark.to_possible_value().expect("no benchmark is hidden");
        println!("\n# {}", name.get_name());
        match benchmark.run(options) {
            Err(error) if error.is::<Absent>() => println!("\nSkipped: {error}"),
            ran => ran?,
        }
    }
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let Cli { benchmark, options, bench } = Cli::parse();
    // `cargo test --all-targets` runs this unoptimised and with no arguments.
    benchmark.or(bench.then_some(Benchmark::All)).map_or(Ok(()), |it| it.run(&options))
}
