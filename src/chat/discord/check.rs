//! What `weighin doctor` finds of the Discord bot.

use serenity::all::{CurrentApplicationInfo, Permissions};

use super::{Bot, call, reads_messages};
use crate::chat::Finding;
use crate::chat::platform::Failure;

const PERMISSIONS: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::READ_MESSAGE_HISTORY)
    .union(Permissions::CREATE_PUBLIC_THREADS)
    .union(Permissions::SEND_MESSAGES_IN_THREADS)
    .union(Permissions::ATTACH_FILES);

pub fn invite_link(application: &CurrentApplicationInfo) -> String {
    format!(
        "https://discord.com/oauth2/authorize?client_id={}&scope=bot+applications.commands&permissions={}",
        application.id,
        PERMISSIONS.bits()
    )
}

pub async fn check(bot: &Bot) -> Result<Vec<Finding>, Failure> {
    let http = bot.http();
    let application = call(http.get_current_application_info()).await?;
    let mut found = vec![
        Finding::Good(format!("Discord accepts the token of {}.", application.name)),
        Finding::Note(format!(
            "Invite it with {} which asks for {PERMISSIONS}.",
            invite_link(&application)
        )),
        match reads_messages(&application) {
            true => Finding::Good("It can read all that is said in its threads.".to_owned()),
            false => Finding::Note(
                "It reads only mentions, replies, buttons and slash commands. For plain talk in \
                 its threads, turn on Message Content Intent in the developer portal, under Bot."
                    .to_owned(),
            ),
        },
    ];
    for server in call(http.get_guilds(None, None)).await? {
        let (name, id) = (&server.name, server.id.to_string());
        let missing = PERMISSIONS - server.permissions;
        if !missing.is_empty() && !server.permissions.administrator() {
            found.push(Finding::Fix(format!("In {name} it lacks {missing}. Invite it again.")));
        }
        found.push(match bot.allowed.has(&id) {
            true => Finding::Good(format!("The server {name} may use it.")),
            false => Finding::Note(format!(
                "To let all of the server {name} use it, put {id} = {{}} under [chat.discord]."
            )),
        });
    }
    if bot.allowed.is_empty() {
        let fix = "Nobody may use it yet. List a server, channel or person under [chat.discord].";
        found.push(Finding::Fix(fix.to_owned()));
    }
    Ok(found)
}
