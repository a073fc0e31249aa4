//! What the bots say for themselves. The rest is the agent's.

use super::parts::shortened;
use super::platform::{Room, Said};
use crate::agent::Reply;
use crate::boards::{JobView, Overview};
use crate::domain::{Actor, JobNo};
use crate::files::MAX_UPLOAD_BYTES;

pub const CONTINUED: &str = "… The whole text is in the attached file.";
pub const SHOW_ME: &str = "Show me";
pub const START_OVER: &str = " Or send it with \"new\" to leave this board and start another.";
pub const GOT_IT: &str = "Got it.";

const BAR_CELLS: u64 = 12;
/// Discord's limit.
const TITLE_UNITS: usize = 100;

pub fn not_allowed(platform: &str, room: &Room) -> String {
    let id = room.space.as_ref().or(room.with.as_ref()).unwrap_or(&room.channel);
    let channel = match room.with {
        Some(_) => String::new(),
        None => format!(", or {} for this channel alone,", room.channel),
    };
    format!(
        "I am not switched on for you here. Whoever runs weighin can add {id}{channel} to \
         [chat.{platform}] in its configuration."
    )
}

pub fn thread_opened(by: Option<String>) -> String {
    format!("A board for {}. The conversation is in the thread.", by.as_deref().unwrap_or("you"))
}

pub fn thread_title(said: Option<&Said>) -> String {
    let file = said.and_then(|said| said.files.first());
    let title = file.map_or("weighin".to_owned(), |file| format!("Scores for {}", file.name));
    shortened(&title, TITLE_UNITS)
}

pub fn no_thread(cause: &str) -> String {
    format!("I could not open a thread here. {cause}")
}

pub fn attached(board: &Overview, by: &Actor) -> Reply {
    Reply::text(format!(
        "Board {} is attached to this thread. Anyone here may ask and propose. {} may approve, \
         and may name others with \"allow @name\".",
        board.id, by.person.name
    ))
}

pub fn thread_taken() -> Reply {
    Reply::text("This thread has a board already. Send the code in the channel, to open another.")
}

pub fn progress(view: &JobView) -> String {
    let Some(at) = &view.progress else { return format!("{} Starting", bar(0, 1)) };
    format!("{} {}: {} of {}", bar(at.done, at.total), at.stage, at.done, at.total)
}

pub fn job_stopped(job: JobNo, paused: bool) -> String {
    format!("Job {job} {}.", if paused { "is paused" } else { "has ended" })
}

pub fn held_for(name: &str) -> String {
    format!("I have something for {name}'s eyes only.")
}

pub fn not_yours() -> Reply {
    Reply { private: true, ..Reply::text("That is for someone else. Ask me for your own.") }
}

pub fn dead_button() -> Reply {
    Reply {
        private: true,
        ..Reply::text("That button is for a board or a record that is no longer here.")
    }
}

pub fn went_wrong() -> Reply {
    Reply::text("Something went wrong on my side, and the server's log has the cause.")
}

pub fn not_downloaded(cause: &str) -> String {
    format!("I could not download the file: {cause}. Please send it again.")
}

pub fn upload_too_large() -> String {
    format!("An upload may be at most {} MB.", MAX_UPLOAD_BYTES >> 20)
}

pub fn not_attached(cause: &str) -> String {
    format!("I could not attach the file. {cause}")
}

pub fn file_too_large(most_bytes: usize) -> String {
    format!("Even zipped it is over the {} MB allowed here. Get it over REST.", most_bytes >> 20)
}

fn bar(done: u64, total: u64) -> String {
    let full = done * BAR_CELLS / total.max(1);
    (0..BAR_CELLS).map(|cell| if cell < full { '▰' } else { '▱' }).collect()
}
