//! The bots, in the real binary, against stand-ins for Discord and Slack on loopback.

mod conversations;
mod fake_discord;
mod fake_slack;
mod faults;
mod office;
mod page;
mod permissions;
mod service;
mod setup;
mod suite;
mod tls;

/// Makes the tests `NAME::discord` and `NAME::slack` of each `async fn NAME(Office)`.
macro_rules! on_both {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use crate::chat::office::Office;

            #[tokio::test(flavor = "multi_thread")]
            async fn discord() {
                super::$name(Office::on_discord().await).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            async fn slack() {
                super::$name(Office::on_slack().await).await;
            }
        }
    )*};
}
use on_both;
