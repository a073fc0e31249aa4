//! The log, on standard error. It never holds a secret or a record's text.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use clap::{Args, ValueEnum};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

const LINES_HELD: usize = 10_000;

#[derive(Args)]
pub struct Options {
    /// off, error, warn, info or debug [default: info for serve, otherwise error]
    #[arg(long, global = true, env = "WEIGHIN_LOG", value_name = "LEVEL")]
    log: Option<LevelFilter>,
    /// How log lines are written
    #[arg(
        long,
        global = true,
        env = "WEIGHIN_LOG_FORMAT",
        default_value = "text",
        value_name = "FORMAT"
    )]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Writes the last lines when it is dropped.
pub struct Log {
    queue: Arc<Queue>,
    finished: Receiver<()>,
}

/// A reader that stalls costs lines, and never stops the server. `None` ends the log.
struct Queue(SyncSender<Option<Vec<u8>>>);

pub fn start(options: &Options, serving: bool) -> Log {
    let ((sender, lines), (finish, finished)) = (sync_channel(LINES_HELD), sync_channel(1));
    let queue = Arc::new(Queue(sender));
    std::thread::spawn(move || {
        lines.iter().map_while(|line| line).for_each(|line| drop(io::stderr().write_all(&line)));
        finish.send(())
    });
    let level = options.log.unwrap_or(if serving { LevelFilter::INFO } else { LevelFilter::ERROR });
    // Only weighin's own events: libraries log bodies, which hold records and secrets.
    let log = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("weighin={level}")))
        .with_target(false)
        .with_writer(queue.clone());
    match options.log_format {
        Format::Text => log.with_ansi(io::stderr().is_terminal()).init(),
        Format::Json => log.json().flatten_event(true).init(),
    }
    // A panic's message may quote the text that it choked on.
    std::panic::set_hook(Box::new(|panic| {
        let (at, backtrace) = (panic.location(), std::backtrace::Backtrace::capture());
        tracing::error!(at = at.map(ToString::to_string), %backtrace, "an internal error");
    }));
    Log { queue, finished }
}

impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = self.0.try_send(Some(line.to_vec()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let _ = self.queue.0.try_send(None);
        let _ = self.finished.recv_timeout(Duration::from_secs(1));
    }
}
