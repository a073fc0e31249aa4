//! Writing to a terminal, and showing a job's progress there.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use reqwest::{Method, header};
use unicode_width::UnicodeWidthStr;

use super::client::Client;
use crate::agent::{Chart, Reply};
use crate::api::EVENT_STREAM;
use crate::domain::{BoardId, Progress};
use crate::report;

const HISTOGRAM_COLUMNS: usize = 50;

/// Results go to standard output.
pub fn say(text: impl Display) {
    let _ = writeln!(std::io::stdout().lock(), "{}", printable(text));
}

pub fn say_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    say_bytes((serde_json::to_string(value)? + "\n").as_bytes())
}

pub fn say_bytes(bytes: &[u8]) -> anyhow::Result<()> {
    match std::io::stdout().write_all(bytes) {
        // A closed pipe, as after `| head`, is no fault.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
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

/// Runs `work` under a spinner, which becomes a bar while a job on the board reports progress.
pub async fn with_progress<T>(
    client: &Client,
    board: Option<&BoardId>,
    work: impl Future<Output = T>,
) -> T {
    let bar = ProgressBar::new_spinner();
    if bar.is_hidden() {
        return work.await;
    }
    bar.enable_steady_tick(Duration::from_millis(150));
    let follower = board.map(|id| tokio::spawn(follow(client.clone(), id.clone(), bar.clone())));
    let result = work.await;
    follower.inspect(|follower| follower.abort());
    bar.finish_and_clear();
    result
}

async fn follow(client: Client, id: BoardId, bar: ProgressBar) -> anyhow::Result<()> {
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}, {eta} left")?;
    let request = client.request(Method::GET, &format!("/v1/boards/{id}/events"));
    let mut events = client.send(request.header(header::ACCEPT, EVENT_STREAM)).await?;
    let mut unread = Vec::new();
    while let Some(chunk) = events.chunk().await? {
        unread.extend(chunk);
        let end = unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let lines = unread[..end].split(|&byte| byte == b'\n');
        let mut reports =
            lines.filter_map(|line| serde_json::from_slice(line.strip_prefix(b"data:")?).ok());
        if let Some(Progress { stage, done, total, .. }) = reports.next_back() {
            if done < bar.position() || bar.message() != stage {
                bar.reset();
            }
            bar.set_style(style.clone());
            bar.set_message(stage);
            bar.set_length(total);
            bar.set_position(done);
        }
        unread.drain(..end);
    }
    Ok(())
}

/// Asks a question whose default answer is no, unless `--yes` has answered it.
pub fn confirmed(yes: bool, question: impl Display) -> anyhow::Result<bool> {
    if yes {
        return Ok(true);
    }
    note(format_args!("{question} [y/N]"));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Prints rows in columns, each as wide as its widest cell.
pub fn say_table<const N: usize>(headers: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let one_line = |row: [String; N]| row.map(|cell| cell.replace(char::is_control, " "));
    let rows: Vec<_> = [headers.map(str::to_owned)].into_iter().chain(rows).map(one_line).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    for row in &rows {
        let padded = |(cell, width): (&String, usize)| {
            format!("{cell}{}", " ".repeat(width + 2 - cell.width()))
        };
        say(row.iter().zip(widths).map(padded).collect::<String>().trim_end());
    }
}

/// Records are quoted, and must not be able to move the cursor or retitle the window.
fn printable(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), " ")
}

pub fn local_time(time: Timestamp) -> String {
    time.to_zoned(TimeZone::system()).strftime("%F %R").to_string()
}
