//! The board page: one HTML document with its style and script inside.
//!
//! Served, it fetches its data. Exported, it carries its data and may fetch nothing.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use sha2::{Digest, Sha256};

static STYLE: LazyLock<Inline> = LazyLock::new(|| {
    Inline::new(&[
        include_str!("frame.css"),
        include_str!("parts.css"),
        include_str!("plot.css"),
        include_str!("records.css"),
    ])
});

/// The files share one scope, and each uses only those before it.
static SCRIPT: LazyLock<Inline> = LazyLock::new(|| {
    Inline::new(&[
        include_str!("dom.js"),
        include_str!("source.js"),
        include_str!("scene.js"),
        include_str!("store.js"),
        include_str!("dots.js"),
        include_str!("plot.js"),
        include_str!("table.js"),
        include_str!("lists.js"),
        include_str!("evidence.js"),
        include_str!("inspector.js"),
        include_str!("heading.js"),
        include_str!("main.js"),
    ])
});

struct Inline {
    text: String,
    hash: String,
}

impl Inline {
    fn new(files: &[&str]) -> Self {
        // Browsers hash the text with plain line feeds, however the files were checked out.
        let text = files.iter().flat_map(|file| file.lines()).join("\n");
        Self { hash: BASE64_STANDARD.encode(Sha256::digest(&text)), text }
    }
}

/// The document that `weighin serve` answers with. It is the same for every board.
pub fn live() -> String {
    document(&live_policy(), "null")
}

/// The content security policy of [`live`].
pub fn live_policy() -> String {
    format!("{}; connect-src 'self'", policy())
}

pub fn standalone(contents: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(contents).expect("the contents are plain data");
    // With no `<` left, no text can end the element that holds the data.
    document(&policy(), &json.replace('<', r"\u003c"))
}

/// Only the page's own script and style run, and the script cannot turn a string into markup.
fn policy() -> String {
    format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; img-src data:; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        SCRIPT.hash, STYLE.hash
    )
}

fn document(policy: &str, contents: &str) -> String {
    format!(
        include_str!("page.html"),
        policy = policy,
        style = STYLE.text,
        script = SCRIPT.text,
        contents = contents,
    )
}
