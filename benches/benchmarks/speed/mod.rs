//! Speed and cost through the real binary, with a stand-in model on loopback.

pub mod busy;
pub mod estimates;
pub mod features;
pub mod import;
mod inputs;
pub mod page;
pub mod previews;
pub mod reads;
mod rig;
pub mod tokens;

/// Opening a store blocks in place, which only a runtime with several threads allows.
pub fn run(benchmark: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    tokio::runtime::Runtime::new()?.block_on(benchmark)
}
