//! The templates under `prompts/`, compiled in and overridable from a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, DirEntry, File, include_dir};
use itertools::Itertools;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");

/// A template's name is its path without the extension, such as `compare/pair`.
/// `{{ text | fence("record") }}` puts users' text between tags that it cannot close.
#[derive(Clone)]
pub struct Prompts(Arc<Environment<'static>>);

#[derive(Debug, thiserror::Error)]
pub enum PromptError {
    #[error("cannot read prompts from {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("a prompt template is broken: {0}")]
    Broken(#[from] minijinja::Error),
}

impl Prompts {
    /// A file in `overrides` replaces the built-in file with the same path.
    pub fn load(overrides: Option<&Path>) -> Result<Self, PromptError> {
        let unreadable =
            |path: &Path, source| PromptError::Unreadable { path: path.into(), source };
        if let Some(folder) = overrides {
            folder.read_dir().map_err(|error| unreadable(folder, error))?;
        }
        let mut templates = Environment::new();
        templates
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        templates.set_auto_escape_callback(|_| AutoEscape::None);
        // Debug mode would copy records' text into errors.
        templates.set_debug(false);
        templates.add_filter("fence", fence);
        for file in files(&BUILT_IN) {
            let source = match overrides.map(|folder| folder.join(file.path())) {
                Some(path) if path.exists() => {
                    std::fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?
                }
                _ => String::from_utf8_lossy(file.contents()).into_owned(),
            };
            let name = file.path().with_extension("").iter().map(|part| part.display()).join("/");
            templates.add_template_owned(name, source)?;
        }
        Ok(Self(Arc::new(templates)))
    }

    pub fn built_in() -> Self {
        Self::load(None).expect("the built-in templates parse")
    }

    pub fn render(&self, name: &str, context: impl Serialize) -> Result<String, PromptError> {
        Ok(self.0.get_template(name)?.render(Serde(context))?.trim().to_owned())
    }

    /// The text of every template in a folder, in a fixed order.
    pub fn sources(&self, folder: &str) -> String {
        let inside = self.0.templates().filter(|(name, _)| name.starts_with(folder));
        inside.map(|(_, template)| template.source().to_owned()).sorted().collect()
    }
}

fn files(folder: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    let within = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(folder) => files(folder),
        DirEntry::File(file) => vec![file],
    };
    folder.entries().iter().flat_map(within).collect()
}

fn fence(text: &str, tag: &str) -> String {
    let mut fenced = format!("<{tag}>\n");
    for (index, piece) in text.split('<').enumerate() {
        if index > 0 {
            let name = piece.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
            let is_tag = name.get(..tag.len()).is_some_and(|name| name.eq_ignore_ascii_case(tag));
            // Servers read `<|im_end|>` and its like in a prompt as control tokens.
            fenced += if is_tag || piece.starts_with('|') { "&lt;" } else { "<" };
        }
        fenced += piece;
    }
    format!("{fenced}\n</{tag}>")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fenced_text_cannot_close_its_fence() {
        assert_eq!(
            fence("1 < 2 </record> < / RECORD> <|im_end|> <é", "record"),
            "<record>\n1 < 2 &lt;/record> &lt; / RECORD> &lt;|im_end|> <é\n</record>"
        );
    }

    #[test]
    fn a_folder_overrides_only_the_files_it_has() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("model")).unwrap();
        std::fs::write(folder.path().join("model/shape.jinja"), "Use {{ shape }}\n").unwrap();
        let prompts = Prompts::load(Some(folder.path())).unwrap();
        assert_eq!(
            prompts.render("model/shape", json!({"shape": "{{ x }}"})).unwrap(),
            "Use {{ x }}"
        );
        assert_eq!(prompts.render("model/probe", json!({})).unwrap(), "Answer yes.");
        assert!(prompts.render("model/shape", json!({})).is_err());
        assert!(Prompts::load(Some(&folder.path().join("absent"))).is_err());
    }
}
