//! `watch`, `budget`, `archive` and `erase`.

use super::words::Words;
use super::{Vocabulary, cap, condition};
use crate::agent::command::Command;
use crate::agent::upkeep::Upkeep;
use crate::domain::{Cap, WatchNo};

/// After "watch", these begin a sentence and not a condition.
const PROSE: &str = "for|out|any|anything|all|every|the|this|these|it|if|when|whether|new";
const DAILY: &str = "a day|per day|each day|daily";

pub fn parse(words: Words, known: &Vocabulary) -> Option<Command> {
    let upkeep = if words.skipping("show").is("watches|watch") {
        Upkeep::ShowWatches {}
    } else if let Some(rest) = words.after("watch") {
        watch(rest)?
    } else if let Some(rest) = words.after("unwatch") {
        Upkeep::Unwatch { number: rest.optional_number()?.map(WatchNo) }
    } else if words.skipping("show").is("budget") {
        Upkeep::ShowBudget {}
    } else if let Some(rest) = words.skipping("daily").after("budget") {
        let Cap { tokens, dollars } = budget(rest)?;
        Upkeep::SetBudget { dollars, tokens }
    } else if let Some(rest) = words.after("archive") {
        Upkeep::Archive { records: known.ids(rest)? }
    } else {
        return erase(words.after("erase")?, known);
    };
    Some(Command::Upkeep(upkeep))
}

/// `$2`, `500000 tokens` or `$2 and 500000 tokens`, perhaps followed by `a day`.
pub fn budget(words: Words) -> Option<Cap> {
    let amounts = words.before(DAILY).unwrap_or(words);
    amounts.parts("and").map(cap).try_fold(Cap::default(), |all, one| {
        Some(Cap { tokens: one?.tokens.or(all.tokens), dollars: one?.dollars.or(all.dollars) })
    })
}

fn watch(words: Words) -> Option<Upkeep> {
    let (words, mention) = match words.around("and mention|and ping|mention|ping") {
        Some((before, mention)) => (before, Some(mention.owned()?)),
        // A platform writes a role as `<@&1>` or `<!subteam^S1>`.
        None => match words
            .split_where(|rest| ["@", "<@", "<!"].iter().any(|it| rest.starts_with(it)))
        {
            Some((before, mention)) => (before, mention.owned()),
            None => (words, None),
        },
    };
    let words = words.after("where").or(words.after(PROSE).is_none().then_some(words))?;
    Some(Upkeep::Watch { condition: condition::parse(words)?, mention })
}

fn erase(words: Words, known: &Vocabulary) -> Option<Command> {
    let sure = words.before("for good");
    let what = sure.unwrap_or(words);
    let upkeep = if what.skipping("the|this").is("board") {
        Upkeep::EraseBoard {}
    } else {
        // An archived record is not in the vocabulary, and can still be erased.

        let id = |word: &super::words::Word| match word.quoted || word.text.contains(['#', '.']) {
            true => Some(known.id(word.text)),
            false => known.record(word.text),
        };
        let records: Vec<_> = what.items().map(id).collect::<Option<_>>()?;
        (!records.is_empty()).then_some(Upkeep::Erase { records })?
    };
    Some(if sure.is_some() { Command::Upkeep(upkeep) } else { Command::Suggest(upkeep) })
}
