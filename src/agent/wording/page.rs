//! Links to the board page.

use jiff::Timestamp;

use super::count;
use crate::agent::{Attachment, Reply};
use crate::boards::Link;
use crate::domain::BoardId;
use crate::files::Format;

pub fn link_terms(link: &Link) -> String {
    let left = link.expires.duration_since(Timestamp::now()).as_secs_f64() / 60.0;
    let left = match left.round() as usize {
        minutes @ ..120 => count(minutes, "minute"),
        minutes => count((minutes + 30) / 60, "hour"),
    };
    let may = if link.proposes { "read this board and propose changes" } else { "read this board" };
    let local = "It works only on the machine that weighin runs on. To share it, set \
        page.public_url in the configuration.";
    let terms = format!(
        "For {left}, anyone with this link can {may}. Say \"close page\" to end it sooner."
    );
    if link.local { format!("{terms}\n{local}") } else { terms }
}

pub fn page_as_link(board: BoardId) -> Reply {
    Reply { link_to: Some(board), ..Reply::text("Here is the board's page.") }
}

pub fn page_as_file(board: BoardId) -> Reply {
    let text = "Here is the page as a read-only file. A live one needs \"weighin serve\".";
    Reply { export: Some(Attachment::scores(board, Format::Html)), ..Reply::text(text) }
}

pub fn links_ended(ended: usize) -> Reply {
    Reply::text(match ended {
        0 => "No link to the page was open.".to_owned(),
        _ => format!("Ended {} to the page.", count(ended, "link")),
    })
}
