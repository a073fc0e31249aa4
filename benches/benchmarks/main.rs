//! Benchmarks, one subcommand each: `cargo bench -- --help`. `docs/benchmarks.md` has the figures.

mod arrivals;
mod calibration;
mod data;
mod effort;
mod gate;
mod latency;
#[path = "../../tests/it/rubric/marker.rs"]
#[allow(dead_code)]
mod marker;
mod maths;
mod mean;
mod options;
#[path = "../../tests/it/jury/panel.rs"]
mod panel;
mod paper;
mod recorded;
mod rules;
mod sample;
mod simulation;
mod solver;
mod speed;
// The tests use more of these than the benchmarks do.
#[path = "../../tests/it/support"]
#[allow(dead_code)]
mod support {
    pub mod binary;
    pub mod browser;
    pub mod fake_judge;
    pub mod fake_model;
    pub mod rest;
    pub mod team;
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
    /// Every benchmark below, each of which drives the real binary
    Speed,
    /// Tokens for 500 ASAP essays, against the Attune paper's method
    Tokens,
    /// The estimate before a job, against the tokens used
    Estimates,
    /// Plan previews over REST, up to 100,000 records
    Previews,
    /// Time and memory for 100,000 records with 500,000 imported comparisons
    Import,
    /// Keeping a model server busy
    Busy,
    /// The wait for one added record's score, up to 100,000 records
    Latency,
    /// Reads over REST while 100,000 records are scored
    Reads,
    /// The board page in Chromium, up to 100,000 records
    Page,
    /// Every other feature by CLI, REST and chat, on a small and a large board
    Features,
}

impl Benchmark {
    fn run(self, options: &Options) -> anyhow::Result<()> {
        match self {
            Self::All => each_after(self, options),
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
            Self::Speed => each_after(self, options),
            Self::Tokens => speed::run(speed::tokens::run(options)),
            Self::Estimates => speed::run(speed::estimates::run(options)),
            Self::Previews => speed::run(speed::previews::run(options)),
            Self::Import => speed::run(speed::import::run(options)),
            Self::Busy => speed::run(speed::busy::run(options)),
            Self::Reads => speed::run(speed::reads::run(options)),
            Self::Page => speed::run(speed::page::run(options)),
            Self::Features => speed::run(speed::features::run(options)),
        }
    }
}

fn each_after(group: Benchmark, options: &Options) -> anyhow::Result<()> {
    let after = Benchmark::value_variants().iter().skip_while(|&&it| it != group).skip(1);
    for &benchmark in after.filter(|&&it| it != Benchmark::Speed) {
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
