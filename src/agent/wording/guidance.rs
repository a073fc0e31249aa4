//! Help, refusals and questions back.

use itertools::Itertools;

use super::sentence;
use crate::agent::Reply;
use crate::boards::{Error, Overview};
use crate::domain::JobState;

const HELP: &str = "\
Say what you want in your own words, or type a command. Nothing changes until a plan is approved.

Steer
  pin 12 4 [only|similar]     min 12 2     max 2 where Billing and not Outage
  adjust +1 where length > 500     rule 3 score 4     rule 3 where CONDITION
  distribution uniform|gaussian|left-skew|right-skew|10 40 40 10
  quota 4 at most 10     order 8 above 9     calibrate     refit     finalize
  add criterion NAME: DEFINITION     remove criterion NAME     weigh NAME 2
  redefine NAME: DEFINITION     correct 12 NAME = yes     task TEXT     scale 1-5     effort 8
Plans
  approve [2]     reject [2]     plans     drop step 2     make it 3     also COMMAND
  undo     restore 2     history     diff 1 3     actions     drop action 2
Look
  scores     why 12     top 10     bottom 10     list 4 [page 2]     list where CONDITION
  rules [depth 2]     rule 3     points     criteria     criterion NAME     describe
  cost     page     close page     export [csv|xlsx|jsonl|html]
Label
  review     label 12 3 [note]     settle 12 3     labels
Jury
  judges     judge prompt     judge prompt: TEXT     gate 0.3
Arrivals
  watch score >= 4 [@role]     watches     unwatch 1     budget [$2|500000 tokens]
  archive 12 13     erase 12     erase board
Rubric
  rubric: TEXT     rubric     rubric export     rubric draft     rubric review     audit
  rubric add ITEM to TRAIT: DEFINITION     rubric change ITEM: DEFINITION     rubric remove NAME
  rubric weigh TRAIT 2     rubric anchor TRAIT 4: TEXT     rubric rename NAME to NAME
  rubric evidence ITEM quote|paragraph|diagnosis|review     rubric quotes 3 to 30
Jobs
  start [cap $5]     try 20     pause     resume     cancel";

pub fn help() -> Reply {
    Reply::text(HELP)
}

pub fn welcome() -> Reply {
    Reply::text(
        "Send me a file of texts (CSV, XLSX, JSON, or a ZIP of documents) and say what to score, \
         as in \"score these 1-4 for urgency\". For records that are still to come, say \
         \"start a queue scoring tickets 1-4 for urgency\". To test an AI application, say \
         \"targets\", then \"test NAME\".",
    )
}

pub fn missing(found: &str, has_task: bool, has_scale: bool) -> Reply {
    let question = match (has_task, has_scale) {
        (false, false) => {
            "What should I score them for, and on what scale? For example: \"1-4 for urgency\"."
        }
        (false, true) => "What should I score them for?",
        (true, _) => {
            "On what scale? For example 1-5, A-F, pass/fail, or names from the lowest up: low,medium,high."
        }
    };
    Reply::text(format!("{found}\n{question}"))
}

pub fn what_is_this_file() -> Reply {
    Reply::text(
        "There is already a board here. Send the file again with \"add\" to add its records, or with \
         \"labels\" if it holds your own scores. A new board needs a conversation of its own.",
    )
}

pub fn refusal(error: &Error) -> Reply {
    Reply::text(match error {
        // A file's name keeps its case.
        Error::File(error) => format!("{}: {}", error.file, sentence(&error.cause)),
        other => sentence(other),
    })
}

pub fn typed_commands_only() -> Reply {
    Reply::text(
        "That is not a command I know, and this board is offline, so no model can read it. Say \
         \"help\" for the commands.",
    )
}

pub fn not_understood(last_refusal: Option<&str>) -> String {
    let cause = last_refusal.map(|cause| format!(" {}", sentence(cause))).unwrap_or_default();
    format!(
        "I could not turn that into a plan.{cause} Say which records should change and to what, \
         or say \"help\" for typed commands."
    )
}

/// For a yes or a no that answers nothing in particular.
pub fn what_is_waiting(board: &Overview) -> Reply {
    let plans = board.open_plans.iter().map(|plan| {
        format!("Plan {plan} is waiting. Say \"approve {plan}\" or \"reject {plan}\".")
    });
    let jobs = board.jobs.iter().map(|view| &view.job).map(|job| match job.state {
        JobState::Running => format!("Job {} is running.", job.number),
        _ => format!("Job {0} is waiting. Say \"start {0}\" to run it.", job.number),
    });
    let lines = plans.chain(jobs).collect_vec();
    if lines.is_empty() {
        Reply::text("Nothing is running or waiting.")
    } else {
        Reply::lines(lines)
    }
}

pub fn done_before_restart() -> Reply {
    Reply::text("That is done. I was restarted before I could say so.")
}
