//! Slack's markup and blocks, in and out.

use itertools::Itertools;
use serde_json::{Value, json};

use super::NAME;
use crate::chat::parts::shortened;
use crate::chat::platform::{Part, Room, Said};

/// How much of a message a notification shows.
const PREVIEW_UNITS: usize = 150;

pub fn message(room: &Room, part: &Part) -> Value {
    let mut blocks = vec![text_block(part)];
    let buttons = part.buttons.iter().map(|(label, value)| {
        // A press on an ephemeral message does not say which thread it was in.
        let thread = room.thread.as_deref().unwrap_or_default();
        let label = json!({"type": "plain_text", "text": label, "emoji": false});
        json!({
            "type": "button",
            "text": label,
            "action_id": value,
            "value": format!("{thread}/{value}"),
        })
    });
    if !part.buttons.is_empty() {
        blocks.push(json!({"type": "actions", "elements": buttons.collect_vec()}));
    }
    let preview = shortened(&part.text, PREVIEW_UNITS);
    json!({
        "channel": room.channel,
        "thread_ts": room.thread,
        "blocks": blocks,
        "text": preview.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "parse": "none",
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
    })
}

pub fn text_block(part: &Part) -> Value {
    let text = |text: &str| json!({"type": "text", "text": text});
    let ping = part.mention.as_deref().and_then(ping).map(|ping| [ping, text(" ")]);
    let link = |url| [text("\n"), json!({"type": "link", "url": url, "text": "Open the page"})];
    let (ping, link) = (ping.into_iter().flatten(), part.link.iter().flat_map(link));
    let elements = ping.chain([text(&part.text)]).chain(link).collect_vec();
    json!({"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]})
}

/// What a message says, and to whom. A link to a message stands for a reply to it.
pub fn read(text: &str, me: &str) -> Said {
    let mut said = Said::default();
    let mut pieces = text.split('<');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (tag, mut rest) = piece.split_once('>').unwrap_or((piece, ""));
        let (target, label) = tag.split_once('|').unwrap_or((tag, tag));
        match target.strip_prefix('@') {
            Some(user) if user == me => {
                said.to_bot = true;
                rest = rest.trim_start_matches([':', ',']);
            }
            Some(user) => {
                said.to_others = true;
                plain += &format!("{NAME}:{user}");
            }
            None if target.starts_with('!') => plain += &format!("<{target}>"),
            None if let Some(message) = linked_message(target) => said.reply_to = Some(message),
            None => plain += label,
        }
        plain += rest;
    }
    said.text = plain.trim().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    said
}

/// Slack refuses a whole message for one malformed id.
fn ping(mention: &str) -> Option<Value> {
    let (kind, id) = match mention.strip_prefix("<!subteam^") {
        Some(group) => ("usergroup", group.strip_suffix('>')?),
        None => ("user", mention.strip_prefix(NAME)?.strip_prefix(':')?),
    };
    let sound = !id.is_empty() && id.chars().all(|sign| sign.is_ascii_alphanumeric());
    sound.then(|| json!({"type": kind, format!("{kind}_id"): id}))
}

/// A link names the message `1700000000.000100` as `/archives/CHANNEL/p1700000000000100`.
fn linked_message(url: &str) -> Option<String> {
    let (_, name) = url.split_once(".slack.com/archives/")?.1.split_once("/p")?;
    let digits = name.split('?').next()?;
    let (seconds, micros) = digits.split_at_checked(digits.len().checked_sub(6)?)?;
    Some(format!("{seconds}.{micros}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_read_as_it_was_typed() {
        let said = read("<@B1>: max 2 where length &gt; 5 &amp;lt; <http://a.test|a.test>", "B1");
        assert_eq!((&*said.text, said.to_bot), ("max 2 where length > 5 &lt; a.test", true));
        let said = read("allow <@U2|ben> <!subteam^S1|@oncall>", "B1");
        assert_eq!((&*said.text, said.to_others), ("allow slack:U2 <!subteam^S1>", true));
        let said = read("<https://a.slack.com/archives/C1/p1700000000000100?cid=C1> yes", "B1");
        assert_eq!((&*said.text, said.reply_to.as_deref()), ("yes", Some("1700000000.000100")));
    }
}
