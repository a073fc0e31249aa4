//! The source, against the table of layers in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

const ARCHITECTURE: &str = include_str!("../../docs/architecture.md");

/// Each layer with those that it may use, in the table's order.
fn table() -> Vec<(&'static str, Vec<&'static str>)> {
    let quoted = |cell: &'static str| cell.split('`').skip(1).step_by(2).collect_vec();
    let rows = ARCHITECTURE.lines().filter(|line| line.starts_with("| `"));
    let cells = rows.map(|row| row.split('|').collect_vec());
    cells.map(|cells| (quoted(cells[1])[0], quoted(cells[3]))).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The lines of Rust under a path, without comments.
fn code(path: &Path) -> String {
    if path.is_dir() {
        entries(path).map(|entry| code(&entry)).join("\n")
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let text = fs::read_to_string(path).unwrap();
        text.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n")
    } else {
        String::new()
    }
}

#[test]
fn the_table_names_every_layer_and_has_no_cycle() {
    let mut above = Vec::new();
    for (layer, allowed) in table() {
        assert!(allowed.iter().all(|used| above.contains(used)), "{layer} uses a later layer");
        above.push(layer);
    }
    assert_eq!(
        above.iter().map(|layer| src().join(layer)).sorted().collect_vec(),
        entries(&src()).filter(|entry| entry.is_dir()).sorted().collect_vec()
    );
}

#[test]
fn each_layer_uses_only_what_its_row_allows() {
    for (layer, allowed) in table() {
        let code = code(&src().join(layer));
        // `crate::{a, b}` gives an empty name, which no row allows.
        let names = code.split("crate::").skip(1);
        let names = names.filter_map(|path| path.split(|c: char| !c.is_alphanumeric()).next());
        let others = names.filter(|used| ![layer, "domain"].contains(used));
        let strays = others.filter(|used| !allowed.contains(used)).unique().collect_vec();
        assert!(strays.is_empty(), "{layer} uses {strays:?}");
    }
}

#[test]
fn the_pure_layers_do_no_io() {
    for layer in ["domain", "scoring", "steering"] {
        let code = code(&src().join(layer));
        for sign in ["async ", "tokio::", "std::fs", "std::net", "reqwest::", "sled::"] {
            assert!(!code.contains(sign), "{layer} holds \"{sign}\"");
        }
    }
}
