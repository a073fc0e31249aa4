//! Jury boards, with stand-in judges that know a shop's handbook.

mod conversations;
mod doors;
mod panel;
mod small_model;

use itertools::Itertools;

use self::panel::judges;

const HANDBOOK: &str = "# Refunds\n\nRefunds take 5 days.\n\n# Shipping\n\nShipping is free.\n";

/// Every third answer is curt, and has the refund time wrong.
fn is_bad(id: usize) -> bool {
    id.is_multiple_of(3)
}

fn truth(id: &str) -> &'static str {
    if is_bad(id.parse().unwrap()) { "fail" } else { "pass" }
}

fn answers_csv(ids: impl Iterator<Item = usize>) -> String {
    let row = |id| {
        let (opening, days) = if is_bad(id) { ("Whatever.", 90) } else { ("Hello!", 5) };
        format!("{id},Where is refund {id}?,{opening} Refunds take {days} days. Shipping is free.")
    };
    format!("id,question,answer\n{}\n", ids.map(row).join("\n"))
}

fn labels_csv(count: usize) -> String {
    let rows = (1..=count).map(|id| format!("{id},{}", truth(&id.to_string())));
    format!("id,score\n{}\n", rows.format("\n"))
}
