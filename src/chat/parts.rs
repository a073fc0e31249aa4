//! Cuts a reply into messages that fit a platform.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::platform::Platform;
use super::wording;
use crate::agent::{Attachment, Chart, Reply};
use crate::files::Upload;

/// A longer reply is attached as a file, under its first message.
const MOST_MESSAGES: usize = 4;
/// Each message leaves this much room for a mention, or for a note such as who approved it.
const SPARE_UNITS: usize = 300;

#[derive(Debug, Default)]
pub struct Piece<'a> {
    pub text: String,
    pub enclosure: Option<Enclosure<'a>>,
    /// Whether the reply's text starts here, and whether it ends here.
    pub first: bool,
    pub last: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Enclosure<'a> {
    WholeText,
    Chart(&'a Chart),
    Export(&'a Attachment),
}

pub fn pieces<'a>(reply: &'a Reply, platform: &dyn Platform) -> Vec<Piece<'a>> {
    let limits = platform.limits();
    let mut texts = split(&reply.text, limits.text - SPARE_UNITS, &|line| platform.escape(line));
    let too_long = texts.len() > MOST_MESSAGES;
    if too_long {
        texts.truncate(1);
        add_note(&mut texts[0], wording::CONTINUED, platform);
    }
    let count = texts.len();
    let mut pieces: Vec<Piece> = (0..count)
        .zip(texts)
        .map(|(at, text)| Piece { text, enclosure: None, first: at == 0, last: at + 1 == count })
        .collect();
    let enclosures = [
        too_long.then_some(Enclosure::WholeText),
        reply.chart.as_ref().map(Enclosure::Chart),
        reply.export.as_ref().map(Enclosure::Export),
    ];
    for enclosure in enclosures.into_iter().filter(Option::is_some) {
        match pieces.last_mut() {
            Some(last) if last.enclosure.is_none() && !limits.files_apart => {
                last.enclosure = enclosure
            }
            _ => pieces.push(Piece { enclosure, ..Piece::default() }),
        }
    }
    pieces
}

/// Adds a line to a message, or as much of it as there is room for.
pub fn add_note(text: &mut String, note: &str, platform: &dyn Platform) {
    let room = platform.limits().text.saturating_sub(units(text) + 1);
    if room >= SPARE_UNITS / 10
        && let Some(start) = split(note, room, &|line| platform.escape(line)).first()
    {
        text.extend((!text.is_empty()).then_some('\n'));
        text.push_str(start);
    }
}

pub fn shortened(text: &str, most_units: usize) -> String {
    if units(text) <= most_units {
        return text.to_owned();
    }
    let mut used = 0;
    let kept = text.chars().take_while(|letter| {
        used += letter.len_utf16();
        used < most_units
    });
    kept.chain(['…']).collect()
}

/// The file, zipped if that is what it takes.
pub fn within(file: Upload, most_bytes: usize) -> Result<Upload, String> {
    if file.bytes.len() <= most_bytes {
        return Ok(file);
    }
    let zipped = (|| {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        archive.start_file(&file.name, SimpleFileOptions::default())?;
        archive.write_all(&file.bytes)?;
        archive.finish().map(Cursor::into_inner)
    })();
    match zipped.map_err(|error| error.to_string())? {
        bytes if bytes.len() <= most_bytes => Ok(Upload::new(format!("{}.zip", file.name), bytes)),
        _ => Err(wording::file_too_large(most_bytes)),
    }
}

/// Breaks between lines where it can, and else between words. No message is blank.
fn split(text: &str, most_units: usize, escape: &dyn Fn(&str) -> String) -> Vec<String> {
    let mut messages: Vec<String> = Vec::new();
    let mut room = 0;
    for line in text.lines() {
        for (index, run) in runs(line, most_units, escape).into_iter().enumerate() {
            let size = units(&run);
            match messages.last_mut() {
                Some(last) if index == 0 && size < room => {
                    last.extend(["\n", &run]);
                    room -= size + 1;
                }
                _ => {
                    messages.push(run);
                    room = most_units.saturating_sub(size);
                }
            }
        }
    }
    messages.retain(|message| !message.trim().is_empty());
    messages
}

/// A line in runs that each fit. Each is escaped by itself, so no escape is cut in two.
fn runs(mut line: &str, most_units: usize, escape: &dyn Fn(&str) -> String) -> Vec<String> {
    let mut runs = Vec::new();
    loop {
        // No character takes more than three bytes for each of its units.
        let mut end = line.floor_char_boundary(most_units * 3);
        while units(&escape(&line[..end])) > most_units {
            end = line.floor_char_boundary(end * 7 / 8);
        }
        if end < line.len() {
            let space = line[..end].rfind(' ').filter(|space| *space > end / 2);
            end = space.map_or(end, |space| space + 1);
        }
        runs.push(escape(&line[..end]));
        line = &line[end..];
        if line.is_empty() {
            return runs;
        }
    }
}

/// Never fewer than any platform counts.
fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(4),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_message_fits_and_no_word_is_lost(text in "[a*主🙂 \n]{0,400}", most in 30..90usize) {
            let messages = split(&text, most, &|line| line.replace('*', "\\*"));
            for message in &messages {
                prop_assert!(units(message) <= most && !message.trim().is_empty());
                prop_assert!(!message.ends_with('\\'));
            }
            let ink = |text: &str| text.replace(['\\', ' ', '\n'], "");
            prop_assert_eq!(ink(&messages.concat()), ink(&text));
        }
    }

    #[test]
    fn a_large_file_is_zipped_and_one_too_large_even_then_is_refused() {
        let file = || Upload::new("scores.csv", "7,4\n".repeat(10_000));
        assert_eq!(within(file(), 40_000).unwrap().name, "scores.csv");
        assert_eq!(within(file(), 1_000).unwrap().name, "scores.csv.zip");
        assert!(within(file(), 50).unwrap_err().contains("REST"));
    }
}
