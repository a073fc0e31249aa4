//! What the embedded model is asked. The test gives the answers, so no weights are loaded.

use std::sync::Arc;

use weighin::domain::{Board, Fact, JuryFact, JuryRubric, Level, Preset};
use weighin::files::{self, ColumnChoice, Upload};
use weighin::judging::{self, Goal, Panel};
use weighin::knowledge;
use weighin::model::{
    Answer, Model, ModelEnvironment, ModelSettings, Prompts, Want, generous_tokens,
};

use super::{HANDBOOK, answers_csv};

#[test]
fn every_question_is_a_choice_that_fits_beside_a_large_knowledge_base() {
    let settings = ModelSettings { embedded: true, ..ModelSettings::default() };
    let prompts = Prompts::built_in();
    let model = Model::new("small", &settings, &ModelEnvironment::default(), &prompts).unwrap();
    let panel = Panel { models: model.into(), prompts };
    let handbook = format!("{}\n\n{HANDBOOK}", "The shop takes cards on all days. ".repeat(3000));
    let custom = serde_json::json!({"name": "Tone", "criterion": "Polite?", "options": "1-10"});
    let presets = Preset::ALL.map(JuryRubric::Preset);
    for rubric in presets.into_iter().chain([serde_json::from_value(custom).unwrap()]) {
        let upload = Upload::new("answers.csv", answers_csv(1..=2));
        let records = files::read_records(&upload, &ColumnChoice::default(), None).unwrap();
        let mut board = Board::new(rubric.brief(), records.into_records());
        let known = knowledge::passages("handbook.md", &handbook).into_iter();
        Arc::make_mut(&mut board.evidence).extend(known.map(JuryFact::Known).map(Fact::Jury));

        while let Some(round) =
            judging::next_round(&panel, &board, &Goal::Score { among: None }).unwrap()
        {
            let evidence = Arc::make_mut(&mut board.evidence);
            for question in round.questions {
                let request = question.request().unwrap();
                let Want::Choice(options) = &request.want else { panic!("{request:?}") };
                assert!(generous_tokens(&request.prefix) + generous_tokens(&request.body) < 2000);
                if request.body.contains("<claim>\nRefunds") && request.body.contains("supported?")
                {
                    assert!(request.body.contains("# Refunds\nRefunds take 5 days."));
                }
                let last = Answer::Choice { index: options.len() - 1, probabilities: None };
                evidence.extend(question.read(&last).unwrap());
            }
            evidence.add(Fact::Closed(round.name));
        }
        let levels: Vec<Level> = board.evidence.ratings.iter().map(|rating| rating.level).collect();
        assert_eq!(levels, [board.scale().top(); 6], "{}", rubric.name());
    }
}
