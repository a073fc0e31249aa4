mod actions;
mod properties;

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::*;
use crate::domain::{
    Brief, Columns, Comparison, CriterionKind, Fact, Label, Level, NewRecord, Objective, Pairing,
    Rating, Records, Verdict,
};

/// A record with its merit from 0 to 1. Tickets of equal merit have the same text.
#[derive(Clone, Copy, Debug)]
struct Ticket {
    id: usize,
    merit: f32,
}

/// A board on the scale 1-4 with its current outcome.
#[derive(Clone)]
struct Desk {
    board: Board,
    outcome: Outcome,
}

fn criteria() -> Vec<Criterion> {
    vec![
        Criterion::new("Service Down", "It is down.", CriterionKind::Boolean),
        Criterion::new("Users", "How many.", CriterionKind::Integer { min: 0, max: 3 }),
        Criterion::new("Polite", "It says please.", CriterionKind::Boolean),
    ]
}

impl Ticket {
    fn values(self) -> [i32; 3] {
        let noise = (self.merit * 977.0) as i32 % 2;
        [(self.merit > 0.5).into(), (self.merit * 3.99) as i32, noise]
    }
}

impl Desk {
    /// Tickets 0 to 19, each of more merit than the one before.
    fn standard() -> Self {
        let tickets = (0..20).map(|id| Ticket { id, merit: id as f32 / 19.0 });
        Self::new(&tickets.collect_vec(), Objective::Calibrated)
    }

    fn new(tickets: &[Ticket], objective: Objective) -> Self {
        let names = ["id", "body", "plan", "seats"].map(str::to_owned).into();
        let columns = Columns { names, id: Some(0), read: vec![1], ..Columns::default() };
        let brief = Brief { objective, ..Brief::new("urgency", "1-4".parse().unwrap()) };
        let mut board = Board::new(brief, Records::new(columns));
        Arc::make_mut(&mut board.evidence).add(Fact::Discovered(criteria()));
        tickets.iter().for_each(|&ticket| add(&mut board, ticket));
        if objective == Objective::Agreement {
            let text = |ticket: &Ticket| board.records.get(row(&board, ticket.id)).text.unwrap();
            let distinct =
                tickets.iter().sorted_by_key(|ticket| ticket.id).unique_by(|ticket| text(ticket));
            let compare = |(a, b): (&Ticket, &Ticket)| {
                let lead = a.merit - b.merit + ((a.id * 7 + b.id * 3) % 5) as f32 / 10.0 - 0.2;
                let verdict = if lead > 0.0 { Verdict::A } else { Verdict::B };
                Fact::Compared(Comparison::new(text(a), text(b), verdict, Pairing::Imported))
            };
            let facts =
                distinct.collect_vec().into_iter().tuple_combinations().map(compare).collect_vec();
            Arc::make_mut(&mut board.evidence).extend(facts);
        }
        Self { outcome: first(&board), board }
    }

    fn plan(&self, actions: Json) -> Result<Solved, Refusal> {
        let actions = if actions.is_array() { actions } else { json!([actions]) };
        let actions: Vec<Action> = serde_json::from_value(actions).unwrap();
        apply(&self.board, &self.outcome, &actions, &Actor::operator().person)
    }

    #[track_caller]
    fn approve(&mut self, actions: Json) -> Solved {
        let solved = self.plan(actions).unwrap();
        self.outcome = solved.outcome.clone();
        solved
    }

    fn arrive(&mut self, id: usize, merit: f32) {
        add(&mut self.board, Ticket { id, merit });
        self.outcome = admit(&self.board, &self.outcome);
    }

    fn label(&mut self, id: usize, score: u8) {
        let (row, by) = (row(&self.board, id), Actor::operator().person);
        let label =
            Label { row, level: Level(score - 1), by, random: true, ruling: false, note: None };
        Arc::make_mut(&mut self.board.labels).add(label);
    }

    fn score(&self, id: usize) -> u8 {
        self.outcome.score(row(&self.board, id)).unwrap().0 + 1
    }

    /// One digit a record in the order of their ids, and a dash for a withheld score.
    fn scores(&self) -> String {
        let rows = self
            .board
            .records
            .live()
            .sorted_by_key(|(_, record)| record.id.as_str().parse::<u32>().ok());
        rows.map(|(row, _)| self.outcome.score(row).map_or('-', |level| char::from(b'1' + level.0)))
            .collect()
    }
}

fn row(board: &Board, id: usize) -> Row {
    board.records.find(&id.to_string().into()).unwrap()
}

fn add(board: &mut Board, ticket: Ticket) {
    let Ticket { id, merit } = ticket;
    let body =
        format!("Ticket of merit {merit:.3}{}", if merit > 0.9 { " with an OUTAGE" } else { "" });
    let plan = ["Free", "pro", ""][(merit * 19.0).round() as usize % 3];
    let cells = [&id.to_string(), &body, plan, &format!("{:.1}", merit * 19.0).replace('.', ",")];
    let known = board.records.text_count();
    let record = NewRecord { id: id.to_string().into(), cells: cells.map(Arc::from).into() };
    let row = Arc::make_mut(&mut board.records).add(record);
    let Some(text) = board.records.get(row).text.filter(|text| text.index() == known) else {
        return;
    };
    let rating = Rating::new(text, "judge".into(), Level((merit * 3.0).round() as u8));
    let evidence = Arc::make_mut(&mut board.evidence);
    evidence.add(Fact::Rated(Rating { expected: Some(merit * 3.0), ..rating }));
    for (criterion, value) in criteria().iter().zip(ticket.values()) {
        evidence.add(Fact::Measured { text, criterion: criterion.key(), value });
    }
}

fn test(field: &str, op: &str, value: impl Into<Json>) -> Json {
    json!([[{"field": field, "op": op, "value": value.into()}]])
}

fn pin(id: usize, score: u8) -> Json {
    json!({"action": "set_example", "records": [id], "score": score})
}

fn drop_action(number: u32) -> Json {
    json!({"action": "drop_action", "number": number})
}
