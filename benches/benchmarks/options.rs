//! What every benchmark can be told.

use std::ops::Range;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of public data sets that docs/benchmarks.md describes
    #[arg(long, global = true, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// The first random seed. The method was tuned on seeds below 1000
    #[arg(long, global = true, default_value_t = 1000)]
    seed: u64,
    /// How many seeds to average over, in place of each benchmark's own number
    #[arg(long, global = true, value_parser = clap::value_parser!(u64).range(1..))]
    draws: Option<u64>,
    /// The weighin binary to drive, in place of the one built with the benchmarks
    #[arg(long, global = true, value_name = "FILE")]
    pub binary: Option<PathBuf>,
}

/// Something that a benchmark needs is not here. `all` skips that benchmark.
#[derive(Debug, thiserror::Error)]
#[error("it needs {0}")]
pub struct Absent(pub String);

impl Options {
    pub fn data_set(&self, name: &str) -> Result<PathBuf, Absent> {
        let folder = self.data.as_ref().map(|data| data.join(name)).filter(|path| path.is_dir());
        folder.ok_or_else(|| Absent(format!("--data FOLDER, with {name} in that folder")))
    }

    pub fn seeds(&self, usual: u64) -> Range<u64> {
        self.seed..self.seed + self.draws.unwrap_or(usual)
    }
}
