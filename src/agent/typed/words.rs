//! Splits a typed command into words. Double quotes keep words together.

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub quoted: bool,
    /// Where it lies in the line, quotes included.
    start: usize,
    end: usize,
}

/// A run of words that remembers the line it came from.
#[derive(Clone, Copy, Debug)]
pub struct Words<'a> {
    line: &'a str,
    pub list: &'a [Word<'a>],
}

pub fn split(line: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut start = 0;
    while let Some(skipped) = line[start..].find(|c: char| !c.is_whitespace() && c != ',') {
        start += skipped;
        let rest = &line[start..];
        let quoted = rest.strip_prefix(['"', '“']).and_then(|inner| {
            // Curly quotes may hold straight ones.
            let curly = inner.match_indices('”').next().filter(|_| rest.starts_with('“'));
            let (close, mark) = curly.or_else(|| inner.match_indices(['"', '”']).next())?;
            Some((&inner[..close], rest.len() - inner.len() + close + mark.len()))
        });
        let (text, length) = quoted.unwrap_or_else(|| {
            let length = plain_length(rest);
            (&rest[..length], length)
        });
        words.push(Word { text, quoted: quoted.is_some(), start, end: start + length });
        start += length;
    }
    words
}

/// The text in quotes that make it one word.
pub fn quoted(text: &str) -> String {
    if text.contains('"') { format!("“{text}”") } else { format!("\"{text}\"") }
}

/// The text as one word, in quotes only if it needs them.
pub fn as_word(text: &str) -> String {
    if split(text).first().is_some_and(|word| word.text == text) {
        text.to_owned()
    } else {
        quoted(text)
    }
}

/// Operators, colons and semicolons are words of their own. A colon inside an id, as in `19:52`, is not.
fn plain_length(rest: &str) -> usize {
    let is_operator = |c: char| "<>=!≤≥".contains(c);
    let ends_word = |at: usize, c: char| {
        c.is_whitespace()
            || ",;".contains(c)
            || is_operator(c)
            || (c == ':' && rest[at + 1..].chars().next().is_none_or(char::is_whitespace))
    };
    match rest.char_indices().find(|&(at, c)| ends_word(at, c)) {
        Some((0, c)) if is_operator(c) => rest.find(|c| !is_operator(c)).unwrap_or(rest.len()),
        Some((0, c)) => c.len_utf8(),
        Some((at, _)) => at,
        None => rest.len(),
    }
}

impl Word<'_> {
    pub fn is(&self, keyword: &str) -> bool {
        !self.quoted && self.text.eq_ignore_ascii_case(keyword)
    }
}

impl<'a> Words<'a> {
    pub fn new(line: &'a str, list: &'a [Word<'a>]) -> Self {
        Self { line, list }
    }

    pub fn is_empty(self) -> bool {
        self.list.is_empty()
    }

    /// Whether it is exactly one of some phrases, written with `|` between them.
    pub fn is(self, phrases: &str) -> bool {
        self.after(phrases).is_some_and(Self::is_empty)
    }

    /// What follows the first of the phrases that it starts with.
    pub fn after(self, phrases: &str) -> Option<Self> {
        phrases.split('|').find_map(|phrase| {
            let mut words = self.list.iter();
            let found =
                phrase.split(' ').all(|keyword| words.next().is_some_and(|word| word.is(keyword)));
            found.then(|| self.with(words.as_slice()))
        })
    }

    pub fn skipping(self, phrases: &str) -> Self {
        self.after(phrases).unwrap_or(self)
    }

    /// What lies before and after the first place where one of the phrases stands.
    pub fn around(self, phrases: &str) -> Option<(Self, Self)> {
        (0..self.list.len()).find_map(|at| {
            Some((self.with(&self.list[..at]), self.with(&self.list[at..]).after(phrases)?))
        })
    }

    /// What comes before one of the phrases, if the words end with it.
    pub fn before(self, phrases: &str) -> Option<Self> {
        self.around(phrases).filter(|(_, after)| after.is_empty()).map(|(before, _)| before)
    }

    /// The words of a list such as `1, 2 and 3`.
    pub fn items(self) -> impl Iterator<Item = &'a Word<'a>> {
        self.list.iter().filter(|word| !word.is("and"))
    }

    /// Splits before the first word at which the rest of the line, as typed, passes a test.
    pub fn split_where(self, test: impl Fn(&str) -> bool) -> Option<(Self, Self)> {
        let at = self.list.iter().position(|word| test(&self.line[word.start..]))?;
        Some((self.with(&self.list[..at]), self.with(&self.list[at..])))
    }

    pub fn parts(self, keyword: &'a str) -> impl Iterator<Item = Self> {
        self.list.split(move |word| word.is(keyword)).map(move |list| self.with(list))
    }

    pub fn first(self) -> Option<(&'a str, Self)> {
        self.list.split_first().map(|(word, rest)| (word.text, self.with(rest)))
    }

    pub fn last(self) -> Option<(Self, &'a str)> {
        self.list.split_last().map(|(word, rest)| (self.with(rest), word.text))
    }

    pub fn only(self) -> Option<&'a str> {
        self.first().filter(|(_, rest)| rest.is_empty()).map(|(word, _)| word)
    }

    pub fn number<N: std::str::FromStr>(self) -> Option<N> {
        self.only()?.trim_start_matches(['#', 'v', 'V']).parse().ok()
    }

    /// `Some(None)` where there are no words, and `None` where they are not a number.
    pub fn optional_number<N: std::str::FromStr>(self) -> Option<Option<N>> {
        if self.is_empty() { Some(None) } else { self.number().map(Some) }
    }

    /// The words as they were typed.
    pub fn text(self) -> Option<&'a str> {
        self.only().or_else(|| Some(&self.line[self.list.first()?.start..self.list.last()?.end]))
    }

    pub fn owned(self) -> Option<String> {
        self.text().map(str::to_owned)
    }

    fn with(self, list: &'a [Word<'a>]) -> Self {
        Self { list, ..self }
    }
}
