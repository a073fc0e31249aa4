//! How one record fared against the rubric: each trait, decision and quote.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::boards::{Boards, Result};
use crate::domain::*;
use crate::files::RUBRIC_PREFIX;
use crate::steering::View;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Assessment {
    pub rubric: BundleHash,
    pub traits: Vec<TraitAssessment>,
    /// For the writer. It is made of the rubric and this record's verified quotes, and nothing else.
    pub comment: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TraitAssessment {
    pub name: String,
    /// `None` while an item is undecided.
    pub score: Option<Score>,
    /// What the rubric says of that score.
    pub anchor: Option<String>,
    pub not_higher: Option<String>,
    pub not_lower: Option<String>,
    pub items: Vec<ItemAssessment>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ItemAssessment {
    pub name: String,
    pub definition: String,
    pub evidence: EvidenceType,
    /// 0 for absent, 1 for partial and 2 for clear, as far as the verified evidence bears out.
    pub decision: u8,
    /// What the judge said before its evidence was checked.
    pub claimed: u8,
    /// A person's correction of the decision.
    pub corrected: Option<i32>,
    pub note: String,
    /// Whether it waits for a person to look at it.
    pub review: bool,
    pub quotes: Vec<VerifiedQuote>,
    /// What the judge cited that failed the check.
    pub refused: Vec<RefusedQuote>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct VerifiedQuote {
    /// Cut from the record itself.
    pub text: String,
    /// Where it lies in the record's text, in bytes of UTF-8.
    pub bytes: Range<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RefusedQuote {
    pub text: String,
    pub fault: QuoteFault,
}

/// A record's items that could not be grounded in its text.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ungrounded {
    pub id: RecordId,
    pub items: Vec<String>,
}

impl Boards {
    /// The records with items that wait for a person, those with failed evidence first.
    pub fn ungrounded(&self, actor: &Actor, id: &BoardId) -> Result<Vec<Ungrounded>> {
        self.read_scored(actor, id, |board, outcome| {
            let Some(assessor) = Assessor::new(board, outcome)? else { return Ok(Vec::new()) };
            let failed = |record: &Record| {
                let findings = record.text.map(|text| board.evidence.findings.of(text));
                findings.is_some_and(|findings| findings.iter().any(Finding::is_unsupported))
            };
            let records = board.records.live().sorted_by_key(|(_, record)| !failed(record));
            let flagged = records.map(|(row, record)| Ungrounded {
                id: record.id.clone(),
                items: assessor.to_review(row).map(|item| item.name.clone()).collect(),
            });
            Ok(flagged.filter(|record| !record.items.is_empty()).collect())
        })
    }
}

/// Reads a board's findings for people.
pub(in crate::boards) struct Assessor<'a> {
    board: &'a Board,
    hash: BundleHash,
    rubric: &'a Rubric,
    view: View<'a>,
    /// The items that a person has corrected or confirmed.
    settled: HashSet<(TextNo, CriterionKey)>,
}

impl<'a> Assessor<'a> {
    /// `None` on a board with no rubric.
    pub fn new(board: &'a Board, outcome: &'a Outcome) -> Result<Option<Self>> {
        let Some((hash, rubric)) = board.brief.rubric.zip(board.rubric()?) else { return Ok(None) };
        let settled = outcome.steps.iter().filter_map(|step| {
            let Action::CorrectValue(fix) = &step.action else { return None };
            let item = rubric.items().find(|item| same_name(&item.name, &fix.criterion))?;
            Some((
                board.records.get(board.records.find(&fix.record)?).text?,
                item.criterion().key(),
            ))
        });
        let view = View::new(board, outcome);
        Ok(Some(Self { board, hash, rubric, view, settled: settled.collect() }))
    }

    /// `None` for a record that has not been judged.
    pub fn assess(&self, row: Row) -> Option<Assessment> {
        let findings = &self.board.evidence.findings;
        let text = self.board.records.get(row).text.filter(|&it| !findings.of(it).is_empty())?;
        let scale = &self.rubric.scale;
        let assess_trait = |(own, tally): (&Trait, &TraitTally)| {
            let items = own.checklist.iter().zip(&tally.items);
            let items =
                items.filter_map(|(item, &key)| self.item(row, item, findings.get(text, key)?));
            let (items, value) = (items.collect_vec(), self.view.value(&own.name, row));
            let kind = CriterionKind::of_scale(scale);
            let level = scale.levels().find(|it| kind.value(scale.points(it.0.into())) == value);
            let above = level.filter(|&level| level < scale.top());
            let below = level.filter(|&level| level > Level(0));
            TraitAssessment {
                name: own.name.clone(),
                score: level.map(|level| scale.score(level).clone()),
                anchor: level.and_then(|it| own.anchor(scale, it)).map(|it| it.description.clone()),
                not_higher: above
                    .map(|_| by_decision(&items, [(0, "lacks"), (1, "only partly has")])),
                not_lower: below.map(|_| by_decision(&items, [(2, "has"), (1, "partly has")])),
                items,
            }
        };
        let traits =
            self.rubric.traits.iter().zip(&findings.traits).map(assess_trait).collect_vec();
        Some(Assessment { rubric: self.hash, comment: comment(&traits), traits })
    }

    pub fn to_review(&self, row: Row) -> impl Iterator<Item = &'a ChecklistItem> {
        let findings = &self.board.evidence.findings;
        let keys = findings.traits.iter().flat_map(|tally| &tally.items);
        let waits = move |(_, key): &(_, &CriterionKey)| {
            let finding =
                self.board.records.get(row).text.and_then(|text| findings.get(text, **key));
            finding.is_some_and(|finding| self.waits(row, finding))
        };
        self.rubric.items().zip(keys).filter(waits).map(|(item, _)| item)
    }

    /// The export's columns. Trait scores and decisions are among its criteria.
    pub fn headers(&self) -> impl Iterator<Item = String> {
        let traits = self.rubric.traits.iter().map(|it| format!("why {}", it.name));
        let items = self.rubric.items().map(|it| format!("quotes for {}", it.name));
        let all = ["bundle", "comment", "to review"].map(str::to_owned).into_iter();
        all.chain(traits).chain(items).map(|name| format!("{RUBRIC_PREFIX}{name}"))
    }

    pub fn cells(&self, row: Row) -> Vec<String> {
        let Some(Assessment { rubric, traits, comment }) = self.assess(row) else {
            return self.headers().map(|_| String::new()).collect();
        };
        let quotes = |item: &ChecklistItem| {
            let found = traits.iter().flat_map(|it| &it.items).filter(|it| it.name == item.name);
            found.flat_map(|it| &it.quotes).map(|quote| format!("“{}”", quote.text)).join(" ")
        };
        [rubric.to_string(), comment, self.to_review(row).map(|item| &item.name).join(", ")]
            .into_iter()
            .chain(traits.iter().map(TraitAssessment::bounds))
            .chain(self.rubric.items().map(quotes))
            .collect()
    }

    /// A label settles the whole record.
    fn waits(&self, row: Row, finding: &Finding) -> bool {
        finding.review
            && self.board.labels.of(row).is_empty()
            && !self.settled.contains(&(finding.text, finding.item))
    }

    fn item(&self, row: Row, item: &ChecklistItem, finding: &Finding) -> Option<ItemAssessment> {
        let body = &self.board.records.text(finding.text)?.body;
        let (mut quotes, mut refused) = (Vec::new(), Vec::new());
        for quote in finding.quotes.iter().cloned() {
            match quote {
                Quote::Verified(bytes) => {
                    quotes.push(VerifiedQuote { text: body.get(bytes.clone())?.to_owned(), bytes })
                }
                Quote::Refused { words, fault } => {
                    refused.push(RefusedQuote { text: words, fault })
                }
            }
        }
        let is_corrected = self.settled.contains(&(finding.text, finding.item));
        Some(ItemAssessment {
            name: item.name.clone(),
            definition: item.definition.clone(),
            evidence: item.evidence,
            decision: finding.decision as u8,
            claimed: finding.claimed as u8,
            corrected: is_corrected.then(|| self.view.value(&item.name, row)).flatten(),
            note: finding.note.clone(),
            review: self.waits(row, finding),
            quotes,
            refused,
        })
    }
}

impl ItemAssessment {
    /// The decision that counts.
    fn standing(&self) -> i32 {
        self.corrected.unwrap_or(self.decision.into())
    }
}

impl TraitAssessment {
    /// Why its score is neither higher nor lower.
    pub fn bounds(&self) -> String {
        let reasons = [("higher", &self.not_higher), ("lower", &self.not_lower)].into_iter();
        reasons.filter_map(|(way, why)| Some(format!("Not {way}: it {}.", why.as_ref()?))).join(" ")
    }
}

fn by_decision(items: &[ItemAssessment], verbs: [(u8, &str); 2]) -> String {
    let clause = |(decision, verb): (u8, &str)| {
        let names = items
            .iter()
            .filter(|it| it.standing() == i32::from(decision))
            .map(|it| &it.name)
            .join(", ");
        (!names.is_empty()).then(|| format!("{verb} {names}"))
    };
    verbs.into_iter().filter_map(clause).join("; it ")
}

/// The best thing that a quote shows, and the item to work on next.
fn comment(traits: &[TraitAssessment]) -> String {
    let standing = ItemAssessment::standing;
    let items = traits.iter().flat_map(|own| {
        let share =
            100 * own.items.iter().map(standing).sum::<i32>() / own.items.len().max(1) as i32;
        own.items.iter().map(move |item| (share, &own.name, item))
    });
    let best = items.clone().filter(|(.., item)| standing(item) > 0);
    let best =
        best.min_by_key(|&(share, _, item)| (item.quotes.is_empty(), -standing(item), -share));
    // The judge's failure to quote is no fault of the writer's.
    let next = items.filter(|(.., item)| {
        standing(item) < 2 && item.corrected.unwrap_or(item.claimed.into()) < 2
    });
    let next = next.min_by_key(|&(share, ..)| share);
    let praise = best.map(|(_, own, item)| {
        let quote = item.quotes.first().map(|quote| format!(", as in “{}”", quote.text));
        format!("Your strongest point is {} ({own}){}.", item.name, quote.unwrap_or_default())
    });
    let advice = next.map(|(_, own, item)| {
        format!("To raise {own}, work on {}: {}", item.name, item.definition)
    });
    praise.into_iter().chain(advice).join(" ").split_whitespace().join(" ")
}
