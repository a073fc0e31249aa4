//! Erasing records: the one change that rewrites what was already stored.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Batch, Result, Shelf, Store, Transaction, decode, encode, keys};
use crate::domain::*;

/// What stands for an erased record's id, wherever an action or a plan named it.
const ERASED: &str = "(erased)";

impl Transaction<'_> {
    /// A text that another record shares stays, with its evidence, for that record.
    /// Returns the texts that go.
    pub fn erase(&mut self, rows: &[Row]) -> Result<HashSet<TextNo>> {
        let (store, id, records) = (self.store, &self.id(), self.state.records.clone());
        let ids: HashSet<&RecordId> = rows.iter().map(|&row| &records.get(row).id).collect();
        let mut texts: HashSet<TextNo> =
            rows.iter().filter_map(|&row| records.get(row).text).collect();
        let all = (0..records.row_count()).map(|row| records.get(Row::at(row)));
        for text in all.filter(|record| !ids.contains(&record.id)).filter_map(|it| it.text) {
            texts.remove(&text);
        }
        let touches = |about: &[TextNo]| about.iter().any(|text| texts.contains(text));

        store.release_answers_about(id, &texts)?;
        store.discard_source(id)?;

        let (head, batch) = (&mut self.state.head, &mut self.batch);
        let blank = Record { id: ERASED.into(), cells: Vec::new(), text: None, archived: true };
        for row in rows {
            batch.put(&keys::records(id).numbered(row.0), &blank);
            for entry in &head.briefs {
                batch.remove(&keys::labels(id, &entry.brief.scale).numbered(row.0));
            }
        }
        for brief in (0..head.briefs.len()).map(BriefNo::at) {
            store.rewrite(batch, &keys::facts(id, brief), |facts| {
                facts.retain(|fact| !touches(&fact.about()))
            })?;
        }
        let rename = |record: &mut RecordId| {
            if ids.contains(record) {
                *record = ERASED.into();
            }
        };
        let names_one = |note: &String| ids.iter().any(|id| mentions(note, id.as_str()));
        store.rewrite(batch, &keys::outcomes(id), |delta| {
            for Step { action, pulls, .. } in delta.new_steps.iter_mut().map(Arc::make_mut) {
                action.records_mut().into_iter().for_each(rename);
                pulls.retain(|pull| !ids.contains(&pull.record));
            }
        })?;
        store.rewrite(batch, &keys::plans(id), |plan| {
            if let Proposal::Actions(actions) = &mut plan.proposal {
                actions.iter_mut().flat_map(Action::records_mut).for_each(rename);
            }
            plan.preview.iter_mut().for_each(|it| it.notes.retain(|note| !names_one(note)));
        })?;
        store.rewrite(batch, &keys::notices(id), |notice| {
            if let Notice::Matched { records, .. } | Notice::Withheld { records, .. } = notice {
                records.retain(|alert| !ids.contains(&alert.id));
            }
        })?;
        store.empty(batch, &keys::all_quoting(id))?;
        for record in &ids {
            store.empty(batch, &keys::announced(id, record))?;
        }
        head.jobs.iter_mut().for_each(|job| job.forecast.notes.retain(|note| !names_one(note)));
        // It names the documents that could not be read.
        head.intake = ids.iter().fold(head.intake.clone(), |intake, id| {
            intake.replace(&format!("\"{id}\" ("), &format!("{ERASED} ("))
        });
        if ids.contains(&RecordId::from(&*head.name)) {
            head.name = ERASED.to_owned();
        }
        head.counts.erasures += 1;
        self.rewritten = true;
        Ok(texts)
    }
}

impl Store {
    /// An answer about no text in particular, such as the agent's, may quote any, so it goes too.
    pub fn release_answers_about(&self, board: &BoardId, texts: &HashSet<TextNo>) -> Result<()> {
        self.release_answers(board, |about| {
            about.is_empty() || about.iter().any(|text| texts.contains(text))
        })?;
        self.flush()
    }

    /// Edits each value on a shelf, and adds those that change to the batch.
    fn rewrite<T: Serialize + DeserializeOwned>(
        &self,
        batch: &mut Batch,
        shelf: &Shelf<T>,
        edit: impl Fn(&mut T),
    ) -> Result<()> {
        for entry in self.db.scan_prefix(shelf.as_str()) {
            let (key, before) = entry?;
            let mut value = decode(&key, &before)?;
            edit(&mut value);
            if let Some(after) = Some(encode(&value)).filter(|after| before != after) {
                batch.0.insert(key, after);
            }
        }
        Ok(())
    }

    fn empty<T>(&self, batch: &mut Batch, shelf: &Shelf<T>) -> Result<()> {
        let keys = self.db.scan_prefix(shelf.as_str()).keys();
        Ok(keys.map_ok(|key| batch.0.remove(key)).try_collect()?)
    }
}

/// Whether an id stands in a sentence as a word of its own.
fn mentions(sentence: &str, id: &str) -> bool {
    sentence.match_indices(id).any(|(at, _)| {
        !sentence[..at].ends_with(char::is_alphanumeric)
            && !sentence[at + id.len()..].starts_with(char::is_alphanumeric)
    })
}
