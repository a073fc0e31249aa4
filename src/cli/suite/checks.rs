//! What makes a command fail, for use in CI.

use clap::Args;

use crate::boards::{RubricResult, RunComparison, RunStatus, RunView};

/// Any of them also fails on a run that is unfinished, or in which a question got no answer.
#[derive(Args)]
pub struct Checks {
    /// Fail if a rubric's pass rate is below this, such as 0.9 or 90%, or if it has no scores
    #[arg(long, value_name = "RATE", value_parser = share)]
    min_pass_rate: Option<f64>,
    /// Fail if any score is withheld
    #[arg(long)]
    fail_on_withheld: bool,
    /// Fail if an answer that passed in the run before now fails, or if a rubric has no scores
    #[arg(long)]
    fail_on_regression: bool,
}

impl Checks {
    pub fn faults(&self, run: &RunView, since_last: Option<&RunComparison>) -> Vec<String> {
        if self.min_pass_rate.is_none() && !self.fail_on_withheld && !self.fail_on_regression {
            return Vec::new();
        } else if run.status != RunStatus::Finished {
            return vec![format!("run {} has not finished", run.number)];
        }
        let unanswered = run.unanswered.len();
        let unanswered =
            (unanswered > 0).then(|| format!("{unanswered} of the questions got no answer"));
        let changes =
            since_last.iter().flat_map(|it| &it.rubrics).filter(|_| self.fail_on_regression);
        let worse = changes.filter(|change| !change.worse.is_empty());
        let worse =
            worse.map(|it| format!("{}: {} of the answers got worse", it.rubric, it.worse.len()));
        let own = run.rubrics.iter().filter_map(|result| self.fault(result));
        unanswered.into_iter().chain(own).chain(worse).collect()
    }

    fn fault(&self, RubricResult { rubric, tally, .. }: &RubricResult) -> Option<String> {
        let fault = match (tally.pass_rate, self.min_pass_rate) {
            (None, _) => "all its scores are withheld".to_owned(),
            (Some(found), Some(least)) if found.rate < least => {
                format!(
                    "its pass rate of {:.1}% is below {:.1}%",
                    found.rate * 100.0,
                    least * 100.0
                )
            }
            _ if self.fail_on_withheld && tally.withheld > 0 => {
                format!("{} of its scores are withheld", tally.withheld)
            }
            _ => return None,
        };
        Some(format!("{rubric}: {fault}"))
    }
}

fn share(typed: &str) -> Result<f64, &'static str> {
    let (number, unit) = typed.strip_suffix('%').map_or((typed, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / unit);
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or("write a share such as 0.9, or 90%")
}
