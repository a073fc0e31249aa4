//! Jury boards, with stand-in judges that know a shop's handbook.

mod conversations;
mod doors;
mod small_model;

use itertools::Itertools;
use serde_json::json;

use crate::support::fake_judge::fenced;
use crate::support::fake_model::{Call, Reply};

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

/// A sound judge, but for the model named `lenient` and the `reader` prompt, which pass everything.
fn judges(call: &Call) -> Reply {
    let lenient = call.body["model"] == "lenient" || call.user().contains("Take the place");
    let fields = &call.schema()["properties"];
    let claim = fenced(call.user(), "claim").pop().unwrap_or_default();
    if call.options().is_some() {
        Reply::choice(if claim.contains(' ') { "Yes" } else { "No" })
    } else if fields.get("supported").is_some() {
        let prompt = format!("{}\n{}", call.system(), call.user());
        let supported = lenient || fenced(&prompt, "source").iter().any(|it| it.contains(claim));
        let source = if claim.starts_with("Shipping") { "invented.pdf" } else { "handbook.md" };
        Reply::json(json!({"reason": "It says 5 days.", "source": source, "supported": supported}))
    } else if fields.get("option").is_some() {
        let passes = lenient || !call.user().contains("Whatever");
        Reply::json(
            json!({"reason": "Its opening.", "option": if passes { "pass" } else { "fail" }}),
        )
    } else if fields.get("pitfalls").is_some() {
        Reply::json(json!({
            "ignore": "Length.", "steps": ["Read the opening."], "pitfalls": ["Sarcasm."],
            "meanings": {"fail": "It is curt.", "pass": "It is civil."},
        }))
    } else {
        Reply::refusal()
    }
}
