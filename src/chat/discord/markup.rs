//! Discord's markup, in and out.

use serenity::all::{CreateAllowedMentions, RoleId, UserId};

use super::NAME;
use crate::chat::platform::Part;

/// A backslash makes any sign plain.
pub fn escape(line: &str) -> String {
    let indent = line.len() - line.trim_start().len();
    let after_number = line.len() - line.trim_start().trim_start_matches(char::is_numeric).len();
    let mut escaped = String::with_capacity(line.len());
    for (at, sign) in line.char_indices() {
        let special = match sign {
            '\\' | '*' | '_' | '~' | '`' | '|' | '[' | '<' | '@' => true,
            '#' | '-' | '>' => at == indent,
            '.' => at == after_number && at > indent,
            // Inside a link, the backslashes would show.
            ':' => line[at..].starts_with("://"),
            _ => false,
        };
        escaped.extend(special.then_some('\\').into_iter().chain([sign]));
    }
    escaped
}

/// A message without the bot's mention, and with other people's as their ids.
pub fn plain(content: &str, me: UserId) -> String {
    let mut pieces = content.split("<@");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let user = piece.trim_start_matches('!').split_once('>');
        match user.and_then(|(id, rest)| Some((id.parse::<u64>().ok()?, rest))) {
            Some((id, rest)) if id == me.get() => text += rest.trim_start_matches([':', ',']),
            Some((id, rest)) => text += &format!("{NAME}:{id}{rest}"),
            None => text.extend(["<@", piece]),
        }
    }
    text.trim().to_owned()
}

/// A message's text with its link and its mention, and whom it may ping.
pub fn content(part: &Part) -> (String, CreateAllowedMentions) {
    let text = match &part.link {
        Some(link) => format!("{}\n<{link}>", part.text),
        None => part.text.clone(),
    };
    let (mention, pings) =
        (part.mention.as_deref().unwrap_or_default(), CreateAllowedMentions::new());
    let role =
        mention.strip_prefix("<@&").and_then(|rest| rest.strip_suffix('>')?.parse::<RoleId>().ok());
    let person = mention.split_once(':').and_then(|(_, id)| id.parse::<UserId>().ok());
    match (role, person) {
        (Some(role), _) => (format!("<@&{role}> {text}"), pings.roles([role])),
        (_, Some(person)) => (format!("<@{person}> {text}"), pings.users([person])),
        _ => (text, pings),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_made_plain_and_ordinary_signs_are_left() {
        assert_eq!(escape("# [x](http://a) <@1> **b**"), r"\# \[x](http\://a) \<\@1> \*\*b\*\*");
        assert_eq!(escape("  1. #7 2→4, 1-4 > 0.5"), r"  1\. #7 2→4, 1-4 > 0.5");
    }

    #[test]
    fn people_become_ids_and_roles_stay_as_typed() {
        let text = plain("<@1>, allow <@!22> and tell <@&3> <@", UserId::new(1));
        assert_eq!(text, "allow discord:22 and tell <@&3> <@");
    }
}
