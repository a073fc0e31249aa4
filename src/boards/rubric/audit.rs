//! How well a board's scores hold up, and what each phase of the method adds.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::boards::{Agreement, Boards, Error, Result};
use crate::domain::*;
pub use crate::scoring::audit::Contrast;
use crate::scoring::audit::{self, Unaided};
use crate::store::BoardState;

const LABEL_COUNTS: [usize; 4] = [50, 100, 150, 200];
/// The variants are tried on the labelled texts, made up to the least with random ones.
const LEAST_SAMPLE: usize = 50;
const MOST_SAMPLE: usize = 200;

/// Every figure leaves out the actions in force, so that it measures the method alone.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Audit {
    pub version: VersionNo,
    pub rubric: Option<BundleHash>,
    /// How many labels can test it: random ones that the rubric was not compiled with.
    pub labels: usize,
    /// Whether the version's own scores are calibrated.
    pub calibrated: bool,
    /// After calibration, each label set against a fit that had not seen it.
    pub held_out: Option<Agreement>,
    pub evidence: Option<EvidenceCount>,
    /// For 50, 100, 150 and 200 labels.
    pub by_labels: Vec<LabelCount>,
    pub without_calibration: Option<Contrast>,
    /// With the judge's decisions taken at its word.
    pub without_verification: Option<Contrast>,
    /// With the rubric's text in place of the bundle. This and the next two take model calls.
    pub without_locking: Option<Contrast>,
    pub reversed: Option<Contrast>,
    pub paraphrased: Option<Contrast>,
    /// What those calls would take, while any are still to be made.
    pub estimate: Option<Forecast>,
    /// The job that would make them.
    pub job: Option<JobNo>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EvidenceCount {
    pub quotes: usize,
    pub verified: usize,
    pub refused: BTreeMap<QuoteFault, usize>,
    pub decisions: usize,
    /// How many were lowered for want of evidence.
    pub lowered: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LabelCount {
    pub labels: usize,
    /// `None` on a board with fewer.
    pub agreement: Option<Agreement>,
}

impl Boards {
    /// Calls no model.
    pub fn audit(&self, actor: &Actor, id: &BoardId) -> Result<Audit> {
        self.read(actor, id, |state| {
            let (version, board, outcome) = self.at_version(state, None)?;
            if board.brief.method == Method::Jury {
                return Err(Error::Conflict(
                    "a jury is tested by its gate, not by an audit".to_owned(),
                ));
            }
            let (labels, locked) = (audit::test_labels(&board), board.rubric()?.is_some());
            let whole = Unaided::of(&board, &labels);
            let contrast = |other: Board| audit::contrast(&board, &other, &labels);
            let variant = |variant| board.under(variant).and_then(contrast);
            let count = |size| LabelCount {
                labels: size,
                agreement: audit::with_labels(&board, &labels, size),
            };
            let uncalibrated = (!labels.is_empty()).then(|| Unaided::of(&board, &[]));
            Ok(Audit {
                version,
                rubric: board.brief.rubric,
                labels: labels.len(),
                calibrated: outcome.fit.calibration.is_some(),
                held_out: whole.agreement(&board, &labels),
                evidence: locked.then(|| evidence_count(&board)),
                by_labels: LABEL_COUNTS.map(count).into(),
                without_calibration: uncalibrated
                    .and_then(|it| it.against(&whole, &board, &labels)),
                without_verification: locked.then(|| audit::unverified(&board)).and_then(contrast),
                without_locking: variant(Variant::Unlocked),
                reversed: variant(Variant::Reversed),
                paraphrased: variant(Variant::Paraphrased),
                estimate: self.audit_estimate(state)?,
                job: audit_job(state),
            })
        })
    }

    /// As [`Boards::audit`], with a job for the parts that need a model. It waits for a yes.
    pub fn request_audit(&self, actor: &Actor, id: &BoardId) -> Result<Audit> {
        let audit = self.audit(actor, id)?;
        let Some(estimate) = audit.estimate.clone() else { return Ok(audit) };
        let job = self.change_as(actor, id, Role::Propose, |transaction| {
            let known = audit_job(&transaction.state);
            Ok(known.unwrap_or_else(|| self.add_job(transaction, Purpose::Audit, estimate)))
        });
        match job {
            // Someone who may only read still gets all that is free.
            Err(Error::Forbidden(_)) => Ok(audit),
            job => Ok(Audit { job: Some(job?), ..audit }),
        }
    }

    fn audit_estimate(&self, state: &BoardState) -> Result<Option<Forecast>> {
        self.needs(state, Purpose::Audit, state.head.counts.rows)?.forecast(&self.panel)
    }
}

/// The texts that the rubric's variants are tried on.
pub(in crate::boards) fn audit_sample(board: &Board) -> Vec<TextNo> {
    let labels = audit::test_labels(board);
    let labelled = labels.iter().filter_map(|label| board.records.get(label.row).text);
    // The canonical order is by hash, so its first texts are a random sample.
    let texts = labelled.chain(board.records.canonical_texts()).unique();
    let judged = texts.filter(|&text| board.evidence.findings.shares(text).is_some());
    judged.take(labels.len().clamp(LEAST_SAMPLE, MOST_SAMPLE)).collect()
}

fn audit_job(state: &BoardState) -> Option<JobNo> {
    state.head.jobs.iter().find(|job| job.purpose == Purpose::Audit).map(|job| job.number)
}

fn evidence_count(board: &Board) -> EvidenceCount {
    let texts = board.records.canonical_texts();
    let findings = || texts.iter().flat_map(|&text| board.evidence.findings.of(text));
    let quotes = || findings().flat_map(|finding| &finding.quotes);
    let faults = quotes().filter_map(|quote| match quote {
        Quote::Refused { fault, .. } => Some(*fault),
        Quote::Verified(_) => None,
    });
    let refused: BTreeMap<_, _> = faults.counts().into_iter().collect();
    EvidenceCount {
        quotes: quotes().count(),
        verified: quotes().count() - refused.values().sum::<usize>(),
        refused,
        decisions: findings().count(),
        lowered: findings().filter(|finding| finding.is_unsupported()).count(),
    }
}
