//! Writing to a terminal, and showing a job's progress there.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::agent::{Chart, Reply};
use crate::boards::{Boards, Event, News};
use crate::report;

const HISTOGRAM_COLUMNS: usize = 50;

/// Results go to standard output.
pub fn say(text: impl Display) {
    // A closed pipe, as after `| head`, is no fault.
    let _ = writeln!(std::io::stdout().lock(), "{}", printable(text));
}

pub fn say_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout().lock(), "{}", serde_json::to_string(value)?)?)
}

/// Everything else goes to standard error.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr().lock(), "{}", printable(text));
}

/// A reply's text, with its chart as a histogram under the first line or before the last.
pub fn rendered(reply: &Reply) -> String {
    // The text that goes with a trend already gives its figures.
    let Some(Chart::Scores { scale, before, counts }) = &reply.chart else {
        return reply.text.clone();
    };
    let histogram = report::histogram(scale, counts, HISTOGRAM_COLUMNS);
    let parts =
        if before.is_some() { reply.text.rsplit_once('\n') } else { reply.text.split_once('\n') };
    let (above, below) = parts.unwrap_or((&reply.text, ""));
    format!("{above}\n{}\n{below}", histogram.trim_end()).trim_end().to_owned()
}

/// Runs `work` under a spinner, which becomes a bar while a job reports progress.
pub async fn with_progress<T>(boards: &Boards, work: impl Future<Output = T>) -> T {
    let mut events = boards.subscribe();
    let bar = ProgressBar::new_spinner();
    bar.enable_steady_tick(Duration::from_millis(150));
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}, {eta} left")
            .expect("the template is valid");
    let shown = bar.clone();
    let follower = tokio::spawn(async move {
        loop {
            if let Ok(Event { news: News::Progress(progress), .. }) = events.recv().await {
                if progress.done < shown.position() || shown.message() != progress.stage {
                    shown.reset();
                }
                shown.set_style(style.clone());
                shown.set_message(progress.stage);
                shown.set_length(progress.total);
                shown.set_position(progress.done);
            }
        }
    });
    let result = work.await;
    follower.abort();
    bar.finish_and_clear();
    result
}

/// Records are quoted, and must not be able to move the cursor or retitle the window.
fn printable(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), " ")
}
