//! Stand-in judges for a jury.

use serde_json::json;

use crate::support::fake_judge::fenced;
use crate::support::fake_model::{Call, Reply};

/// A sound judge, but for models named `lenient…` and the `reader` prompt, which pass everything.
pub fn judges(call: &Call) -> Reply {
    let lenient = call.body["model"].to_string().contains("lenient")
        || call.user().contains("Take the place");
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
