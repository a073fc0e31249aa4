//! Words and signs, as quotes are matched by them.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A word or a sign, spelt so that typography makes no difference.
pub struct Token {
    pub folded: String,
    pub bytes: Range<usize>,
}

impl Token {
    pub fn is_word(&self) -> bool {
        self.folded.starts_with(char::is_alphanumeric)
    }

    /// In scripts without spaces, two characters count as a word.
    pub fn half_words(&self) -> usize {
        usize::from(self.is_word()) * if self.folded.starts_with(stands_alone) { 1 } else { 2 }
    }
}

pub fn tokens(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let (mut in_word, mut skip_to) = (false, 0);
    for (at, mut letter) in text.char_indices() {
        let mut end = at + letter.len_utf8();
        if at < skip_to {
            continue;
        } else if text[at..].starts_with("&lt;") {
            // The prompt shows some of a record's angle brackets this way.
            (letter, end, skip_to) = ('<', at + 4, at + 4);
        }
        for sign in [letter].into_iter().nfkd().flat_map(char::to_lowercase) {
            let sign = match sign {
                '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => continue,
                '"' | '`' | '‘'..='‟' | '«' | '»' | '′' | 'ʼ' => '\'',
                '‐'..='―' | '−' => '-',
                // Markdown's emphasis.
                '*' | '_' => ' ',
                other => other,
            };
            let wordy = sign.is_alphanumeric() && !stands_alone(sign);
            let accents =
                |last: &Token| is_combining_mark(sign) && last.is_word() && last.bytes.end >= at;
            match tokens.last_mut() {
                _ if sign.is_whitespace() => {}
                Some(last) if accents(last) || (wordy && in_word) => {
                    last.folded.push(sign);
                    last.bytes.end = end;
                    continue;
                }
                Some(last) if sign == '-' && last.folded == "-" => last.bytes.end = end,
                _ => tokens.push(Token { folded: sign.into(), bytes: at..end }),
            }
            in_word = wordy;
        }
    }
    tokens
}

/// Chinese, Japanese, Thai and their neighbours put no spaces between words.
pub fn stands_alone(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}' | '\u{20000}'..='\u{323af}')
}
