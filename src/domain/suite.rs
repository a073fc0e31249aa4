//! A suite: questions for an application under test, and the runs that ask them.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BoardId, Digest, JuryRubric, Person, RecordId, RunNo, VersionNo, same_name};

/// What a suite holds at one version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    /// A name from the configuration, never an address.
    pub target: String,
    pub rubrics: Vec<JuryRubric>,
    pub documents: Vec<KnowledgeDocument>,
    pub personas: Vec<Persona>,
    pub questions: Vec<SuiteQuestion>,
    /// The highest number in an id such as `q7` so far. None is handed out twice.
    pub numbered: u64,
}

impl Suite {
    /// In words.
    pub fn contents(&self) -> String {
        let counts = [
            (self.questions.len(), "question"),
            (self.personas.len(), "persona"),
            (self.rubrics.len(), "rubric"),
            (self.documents.len(), "document"),
        ];
        let plural = |count| if count == 1 { "" } else { "s" };
        counts.map(|(count, noun)| format!("{count} {noun}{}", plural(count))).join(", ")
    }
}

/// All that is ever shown of a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TargetInfo {
    pub name: String,
    pub purpose: String,
    pub audience: String,
}

/// A file of the knowledge base. Its passages are stored under its digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KnowledgeDocument {
    pub name: String,
    #[schemars(with = "String")]
    pub digest: Digest,
    pub words: usize,
}

/// A kind of person who uses the target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Persona {
    /// A few words, such as "First-time buyer".
    pub title: String,
    pub background: String,
    /// How they write.
    #[serde(default)]
    pub style: String,
    /// What they come for.
    #[serde(default)]
    pub use_case: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteQuestion {
    pub id: RecordId,
    pub text: String,
    #[serde(flatten)]
    pub traits: QuestionTraits,
}

impl SuiteQuestion {
    /// Its id, text, persona, type, scope, language and style.
    pub fn cells(&self) -> [Option<String>; 7] {
        let QuestionTraits { persona, kind, scope, language, style } = self.traits.clone();
        [
            Some(self.id.to_string()),
            Some(self.text.clone()),
            persona,
            kind.map(|kind| kind.to_string()),
            scope.map(|scope| scope.to_string()),
            language,
            style.map(|style| style.to_string()),
        ]
    }
}

/// What a question stands for. A written or imported one may leave any of it unsaid.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct QuestionTraits {
    pub persona: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<QuestionKind>,
    pub scope: Option<QuestionScope>,
    pub language: Option<String>,
    pub style: Option<QuestionStyle>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("\"{given}\" is not a {what}. Write {choices}")]
pub struct UnknownTrait {
    given: String,
    what: &'static str,
    choices: String,
}

/// Each variant has its name, then the other ways in which people write it.
macro_rules! question_trait {
    ($name:ident, $what:literal, $($variant:ident: $own:literal $(| $other:literal)*),+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $(#[serde(rename = $own)] $variant),+
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $own),+ })
            }
        }

        impl FromStr for $name {
            type Err = UnknownTrait;

            fn from_str(given: &str) -> Result<Self, UnknownTrait> {
                $(if [$own $(, $other)*].iter().any(|name| same_name(name, given)) {
                    return Ok(Self::$variant);
                })+
                let choices = [$($own),+].join(" or ");
                Err(UnknownTrait { given: given.to_owned(), what: $what, choices })
            }
        }
    };
}

question_trait!(QuestionKind, "type", Typical: "typical", Edge: "edge" | "edge case");
question_trait!(
    QuestionScope, "scope", In: "in" | "in scope" | "in kb", Out: "out" | "out of scope" | "out kb"
);
question_trait!(QuestionStyle, "style", Brief: "brief", Regular: "regular", Detailed: "detailed");

/// One asking of a suite's questions. Versions never change, so naming one freezes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuiteRun {
    pub number: RunNo,
    pub version: VersionNo,
    pub target: TargetInfo,
    pub by: Person,
    /// `None` until someone says yes to its estimate.
    pub started: Option<Timestamp>,
    /// In the order of the rubrics, once the target has been asked.
    pub boards: Vec<BoardId>,
    pub unanswered: Vec<Unanswered>,
    pub finished: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unanswered {
    pub id: RecordId,
    pub cause: String,
}

/// What a target sent back, without its secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TargetReply {
    /// `None` if no reply came.
    pub status: Option<u16>,
    pub raw: String,
    pub millis: u64,
    pub answer: Option<String>,
    pub citations: Option<String>,
    /// Why there is no answer.
    pub failure: Option<String>,
}
