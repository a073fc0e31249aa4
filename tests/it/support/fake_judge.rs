//! A stand-in judge that answers the `compare` method's prompts from the words in the records.
//!
//! `FakeJudge::new().start().await` serves those prompts alone. To serve others beside them, use
//! `FakeModel::start(FakeJudge::new().or(|call| ...))`.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Map, Value, json};
use weighin::domain::{Digest, Verdict, same_name};

use super::fake_model::{Call, FakeModel, Reply};

/// Something the judge sees in a support ticket.
pub struct Topic {
    /// The criterion that it is discovered as.
    pub name: &'static str,
    /// It holds where a word of the record starts with one of these.
    pub stems: &'static [&'static str],
    /// What it adds to a ticket's quality, which starts at 0 and ends at 1.
    pub worth: f64,
}

pub const TOPICS: [Topic; 7] = [
    Topic { name: "Service Down", stems: &["down", "outage", "crash"], worth: 0.8 },
    Topic { name: "Work At Risk", stems: &["lost", "wiped", "password", "breach"], worth: 0.65 },
    Topic { name: "Feature Broken", stems: &["fail", "error", "broken"], worth: 0.4 },
    Topic { name: "Degraded", stems: &["slow", "late"], worth: 0.3 },
    Topic {
        name: "Time Pressure",
        stems: &["deadline", "immediately", "once", "friday"],
        worth: 0.2,
    },
    Topic {
        name: "Many Affected",
        stems: &["everyone", "nobody", "whole", "customers"],
        worth: 0.15,
    },
    Topic { name: "Billing Question", stems: &["billing", "invoice", "refund"], worth: 0.1 },
];

/// Cited when no topic tells two records apart.
const IMPRESSION: &str = "general impression";

/// What the judge makes of records. Any method may be replaced, as a simulated judge would.
pub trait Opinion: Send + Sync {
    /// From 0, the lowest score, to 1, the highest.
    fn quality(&self, text: &str) -> f64;

    fn verdict(&self, a: &str, b: &str) -> Verdict {
        match self.quality(a) - self.quality(b) {
            lead if lead > 0.02 => Verdict::A,
            lead if lead < -0.02 => Verdict::B,
            _ => Verdict::Tie,
        }
    }

    /// A level, counted from 0, on a scale of `width` levels.
    fn rating(&self, text: &str, width: usize) -> usize {
        ((self.quality(text) * width as f64) as usize).min(width - 1)
    }

    /// A topic holds by its stems; any other criterion, where the record has a word of its name.
    fn holds(&self, criterion: &str, text: &str) -> bool {
        match TOPICS.iter().find(|topic| same_name(topic.name, criterion)) {
            Some(topic) => topic.is_in(text),
            None => words(criterion).iter().any(|word| word.len() > 2 && has_stem(text, word)),
        }
    }
}

impl<F: Fn(&str) -> f64 + Send + Sync> Opinion for F {
    fn quality(&self, text: &str) -> f64 {
        self(text)
    }
}

#[derive(Clone)]
pub struct FakeJudge(Arc<dyn Opinion>);

/// Which of the method's prompts a call is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Asked {
    Pair,
    Criteria,
    Reading,
    Definition,
    Descriptions,
}

impl FakeJudge {
    /// Judges support tickets for urgency.
    pub fn new() -> Self {
        Self::with(urgency)
    }

    /// A function from a record's text to its quality will do as an opinion.
    pub fn with(opinion: impl Opinion + 'static) -> Self {
        Self(Arc::new(opinion))
    }

    /// A server that refuses any other request.
    pub async fn start(self) -> FakeModel {
        FakeModel::start(self.or(|_| Reply::refusal())).await
    }

    /// A handler for [`FakeModel::start`] that passes other requests on.
    pub fn or(
        self,
        otherwise: impl Fn(&Call) -> Reply + Send + Sync + 'static,
    ) -> impl Fn(&Call) -> Reply + Send + Sync + 'static {
        move |call| self.reply(call).unwrap_or_else(|| otherwise(call))
    }

    /// `None` for a request that is not one of the method's.
    pub fn reply(&self, call: &Call) -> Option<Reply> {
        self.answer(call).map(Reply::json)
    }

    pub fn answer(&self, call: &Call) -> Option<Value> {
        let (records, fields) = (fenced(call.user(), "record"), &call.schema()["properties"]);
        Some(match Asked::of(call)? {
            Asked::Pair => self.compare(records[0], records[1]),
            Asked::Criteria => criteria(fenced(call.user(), "factors")[0]),
            Asked::Reading => self.read(records[0], fields),
            Asked::Definition => {
                json!({"definition": format!("The record is like \"{}\".", words(records[0]).iter().take(5).join(" "))})
            }
            Asked::Descriptions => each_field(fields, |group, parts| {
                each_field(&parts["properties"], |part, _| json!(format!("The {part} of {group}.")))
            }),
        })
    }

    fn compare(&self, a: &str, b: &str) -> Value {
        let differs = |topic: &&Topic| self.0.holds(topic.name, a) != self.0.holds(topic.name, b);
        let mut factors = TOPICS.iter().filter(differs).map(|it| it.name).take(2).collect_vec();
        if factors.is_empty() {
            factors.push(IMPRESSION);
        }
        let higher = match self.0.verdict(a, b) {
            Verdict::A => "A",
            Verdict::B => "B",
            Verdict::Tie => "tie",
        };
        let reason =
            format!("What decides between these two records is {}.", factors.join(" and "));
        json!({"reason": reason, "factors": factors, "higher": higher})
    }

    fn read(&self, text: &str, fields: &Value) -> Value {
        let value = |name: &str, schema: &Value| {
            let holds = self.0.holds(name, text);
            schema.get(if holds { "maximum" } else { "minimum" }).cloned().unwrap_or(holds.into())
        };
        each_field(fields, |field, schema| match (field, schema["enum"].as_array()) {
            ("values", _) => each_field(&schema["properties"], value),
            (_, Some(scores)) => scores[self.0.rating(text, scores.len())].clone(),
            _ => {
                let topic = TOPICS.iter().find(|topic| self.0.holds(topic.name, text));
                let topic = topic.map_or("nothing pressing", |topic| topic.name);
                json!(format!("What stands out in this record is {topic}."))
            }
        })
    }
}

impl Asked {
    pub fn of(call: &Call) -> Option<Self> {
        let openings = [
            ("Compare two records", Self::Pair),
            ("A judge compared records", Self::Criteria),
            ("Read one record and report", Self::Reading),
            ("A criterion used in scoring", Self::Definition),
            ("Records have been scored", Self::Descriptions),
        ];
        openings.into_iter().find(|(opening, _)| call.system().starts_with(opening)).map(|it| it.1)
    }
}

impl Topic {
    fn is_in(&self, text: &str) -> bool {
        let words = words(text);
        words.iter().any(|word| self.stems.iter().any(|stem| word.starts_with(stem)))
    }
}

/// The worth of a ticket's topics, and a trace of noise so that not all quiet tickets tie.
pub fn urgency(text: &str) -> f64 {
    let worth: f64 = TOPICS.iter().filter(|topic| topic.is_in(text)).map(|topic| topic.worth).sum();
    worth.min(1.0) + (Digest::of([text]).seed() % 40) as f64 / 1000.0
}

/// `count` different tickets, with ids from 1, spread over the topics.
pub fn tickets(count: usize) -> Vec<(String, String)> {
    let troubles = [
        "The site is down",
        "Please add a dark theme",
        "We lost our data in the last sync",
        "A billing question about our plan",
        "Uploads fail with an error",
        "There is a typo on the help page",
        "Search is slow today",
    ];
    let endings = ["", " for everyone", " and we have a deadline"];
    let ticket = |at: usize| {
        let (trouble, ending) = (troubles[at % troubles.len()], endings[at % endings.len()]);
        (at.to_string(), format!("{trouble}{ending}. Account {at}."))
    };
    (1..=count).map(ticket).collect()
}

/// The texts between a prompt's `<tag>` and `</tag>` lines.
pub fn fenced<'a>(prompt: &'a str, tag: &str) -> Vec<&'a str> {
    let (open, close) = (format!("<{tag}>\n"), format!("\n</{tag}>"));
    prompt.split(&open).skip(1).filter_map(|rest| Some(rest.split_once(&close)?.0)).collect()
}

/// One criterion for each factor in the digest, whose lines read `1. phrase (count)`.
fn criteria(digest: &str) -> Value {
    let phrases =
        digest.lines().filter_map(|line| Some(line.split_once(". ")?.1.rsplit_once(" (")?.0));
    let phrases = phrases.zip(1..).collect_vec();
    let telling = phrases.iter().filter(|(phrase, _)| *phrase != IMPRESSION || phrases.len() == 1);
    let criterion = |(phrase, number): &(&str, usize)| {
        let definition = format!("True when the record's own words show {phrase}.");
        json!({"name": phrase, "definition": definition, "max": 1, "factors": [number]})
    };
    json!({"criteria": telling.map(criterion).collect_vec()})
}

fn each_field(fields: &Value, value: impl Fn(&str, &Value) -> Value) -> Value {
    let fields = fields.as_object().into_iter().flatten();
    fields.map(|(name, schema)| (name.clone(), value(name, schema))).collect::<Map<_, _>>().into()
}

fn has_stem(text: &str, stem: &str) -> bool {
    words(text).iter().any(|word| word.starts_with(stem))
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
