//! Benchmarks, one subcommand each: `cargo bench -- --help`. `docs/benchmarks.md` has the figures.

mod arrivals;
mod calibration;
mod data;
mod effort;
mod gate;
mod latency;
mod maths;
mod mean;
mod options;
mod paper;
mod recorded;
mod rules;
mod sample;
mod simulation;
mod solver;
#[path = "../../tests/it/support"]
mod support {
    pub mod fake_judge;
    pub mod fake_model;
}
mod table;
mod timing;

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
    /// Accuracy on crowd workers' comparisons of movie reviews
    Movies,
    /// Both objectives on GPT-4o's comparisons of TREC passages, under four kinds of steering
    Relevance,
    /// Default effort against the Attune paper's graph and objective, simulated
    Paper,
    /// Accuracy from 1 to 20 comparisons per record, simulated
    Curve,
    /// Boards of 10,000 at 2 and at 5 comparisons per record, simulated
    Large,
    /// Records added to a scored board, simulated
    Arrivals,
    /// The wait for one added record's score, up to 100,000 records
    Latency,
    /// Calibrating real judges' ratings on people's labels
    Calibration,
    /// The jury's gate on real judges and on coin flips
    Gate,
    /// How many rules boards get, and how well they hold, simulated
    Rules,
    /// The `agreement` objective against CBC
    Solver,
    /// The CPU time of fitting, solving and rules, up to 100,000 records
    Maths,
}

impl Benchmark {
    fn run(self, options: &Options) -> anyhow::Result<()> {
        match self {
            Self::All => all(options),
            Self::Movies => recorded::movies(options),
            Self::Relevance => recorded::relevance(options),
            Self::Paper => effort::against_paper(options),
            Self::Curve => effort::curve(options),
            Self::Large => effort::large(options),
            Self::Arrivals => arrivals::run(options),
            Self::Latency => latency::run(options),
            Self::Calibration => calibration::run(options),
            Self::Gate => gate::run(options),
            Self::Rules => rules::run(options),
            Self::Solver => solver::run(options),
            Self::Maths => maths::run(options),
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
