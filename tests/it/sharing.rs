//! Sharing a model between a large job and everyone else.

use std::time::Duration;

use serde_json::json;

use crate::support::binary::Binary;
use crate::support::fake_judge::FakeJudge;
use crate::support::fake_model::{FakeModel, Reply};
use crate::support::rest::ticket_board;
use crate::support::team::eventually;

#[tokio::test]
async fn a_large_job_stalls_neither_a_small_board_nor_a_conversation() {
    for as_arrivals in [false, true] {
        let pin = json!({"records": ["1"], "score": 4});
        let judge = FakeJudge::new().or(move |_| Reply::tool("set_example", pin.clone()));
        let model =
            FakeModel::start(move |call| judge(call).after(Duration::from_millis(20))).await;
        let weighin = Binary::with(&model).configured("[models.fake]\nconcurrency = 4");
        let server = weighin.serve().await;
        let rest = &server.rest;

        let mut large = ticket_board(if as_arrivals { 7 } else { 2_000 }, true);
        large["task"] = json!("How severe is it?");
        large["daily_budget"] = json!({"tokens": 100_000_000});
        let large = rest.new_board(large).await;
        if as_arrivals {
            rest.settled(&large).await;
            let records = ticket_board(2_000, false)["records"].take();
            rest.post(&format!("{large}/records"), json!({"records": records})).await;
        }
        eventually(|| model.totals().calls > 100).await;

        let small = rest.scored_board(ticket_board(14, true)).await;
        let words = json!({"text": "I think that 1 deserves a 4"});
        assert!(rest.post(&format!("{small}/messages"), words).await["plan"].is_object());
        let calls = model.totals().calls;
        assert!(calls < 2_000, "they waited for a round of the large job: {calls} calls");
        assert_eq!(rest.get(&large).await["jobs"][0]["state"], "running");
    }
}
