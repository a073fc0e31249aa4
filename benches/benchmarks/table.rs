//! Prints figures as Markdown, a row as soon as it is measured.

/// `columns` are separated by ` | `, as are the cells of each row.
pub fn heading(title: &str, columns: &str) {
    println!("\n{title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split(" | ").count()));
}

pub fn row(cells: impl std::fmt::Display) {
    println!("| {cells} |");
}

pub fn target(what: impl std::fmt::Display, met: bool) {
    println!("\n{}: {what}", if met { "Met" } else { "MISSED" });
}
