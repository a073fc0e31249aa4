//! The text of a PDF.

use std::panic::catch_unwind;

use super::error::Fault;

pub(super) fn text(bytes: &[u8], room: &mut usize) -> Result<String, Fault> {
    // The library panics on much that it does not expect.
    let pages = catch_unwind(|| pdf_extract::extract_text_from_mem_by_pages(bytes))
        .map_err(|_| Fault::damaged("its pages cannot be read"))?
        .map_err(Fault::damaged)?;
    let text = pages.join("\n\n");
    *room = room.saturating_sub(text.len());
    Ok(text)
}
