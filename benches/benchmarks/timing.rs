//! Times work by the CPU it takes, which other programs on the machine barely change.

use cpu_time::ProcessTime;

pub fn cpu_millis<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = ProcessTime::now();
    (work(), started.elapsed().as_secs_f64() * 1e3)
}
