//! `weighin doctor`.

use super::office::Office;
use crate::support::team::assert_says;

super::on_both!(doctor_passes_a_sound_setup, doctor_says_what_to_fix);

async fn doctor_passes_a_sound_setup(office: Office) {
    let ran = office.weighin.run(&["doctor"]).await;
    assert!(ran.succeeded, "{}{}", ran.stdout, ran.stderr);
    assert_says(&ran.stdout, &["The model fake answers", "Acme may use it"]);
    if office.service.name() == "discord" {
        // View, send, attach, read history, open threads and send in them.
        let least = [10, 11, 15, 16, 35, 38].map(|bit| 1u64 << bit).iter().sum::<u64>();
        assert_says(&ran.stdout, &["authorize?client_id=99", &format!("permissions={least} ")]);
    }
}

async fn doctor_says_what_to_fix(mut office: Office) {
    office.allow("");
    office.state().withheld.push("files");
    let ran = office.weighin.run(&["doctor"]).await;
    let lack = if office.service.name() == "slack" { "files:read" } else { "Attach Files" };
    let entry = format!("put {} = {{}}", office.service.space());
    assert_says(&ran.stdout, &[&format!("lacks {lack}"), "Nobody may use it yet", &entry]);
    assert!(!ran.succeeded);

    let (token, _) = office.service.environment()[0];
    office.weighin.environment.push((token.to_owned(), "mistyped-secret".to_owned()));
    let ran = office.weighin.run(&["doctor"]).await;
    assert_says(&ran.stdout, &["FIX", "rejects", token]);
    assert!(!ran.succeeded && !ran.stdout.contains("mistyped-secret"));
}
