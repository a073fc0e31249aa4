//! The text of a PDF, with its paragraphs found from the spacing of its lines.
//!
//! `pdf-extract` trusts its input: it panics on surprises, inflates without limit and follows
//! loops until the stack ends. So a document is checked first, and read under `catch_unwind`.

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use flate2::read::ZlibDecoder;
use itertools::Itertools;
use pdf_extract::content::Content;
use pdf_extract::{
    Dictionary, Document, LoadOptions, MediaBox, Object, ObjectId, OutputDev, OutputError, Stream,
    Transform,
};

use super::archive::unpacks_too_large;
use super::error::Fault;
use super::limits::MAX_CELL_CHARS;

/// The most that one page's drawing commands, or one font, may unpack to.
const MAX_STREAM_BYTES: usize = 32 << 20;
/// How deep pages and forms may nest. Deeper is a loop.
const MAX_DEPTH: usize = 24;

/// `room` is what may still be unpacked.
pub(super) fn text(bytes: &[u8], room: &mut usize) -> Result<String, Fault> {
    let lines = catch_unwind(AssertUnwindSafe(|| lines(bytes, room)))
        .unwrap_or_else(|_| Err(Fault::damaged("its pages cannot be read")))?;
    if lines.is_empty() {
        return Err(Fault::invalid("it holds no text, so it may be a scan. Run OCR on it first"));
    }
    Ok(paragraphs(&lines))
}

fn lines(bytes: &[u8], room: &mut usize) -> Result<Vec<TextLine>, Fault> {
    let mut document = Document::load_mem_with_options(bytes, LoadOptions::with_filter(admit))
        .map_err(Fault::damaged)?;
    if document.is_encrypted() && document.decrypt("").is_err() {
        return Err(Fault::unsupported("it has a password. Save it without one"));
    }
    for stream in document.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        if stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|kind| kind == b"Image")
        {
            // The library would read the pixels as drawing commands.
            *stream = Stream::new(Dictionary::new(), Vec::new());
        }
        let size = unpacked_size(stream);
        if size > MAX_STREAM_BYTES {
            return Err(Fault::too_large(
                "a part of it is too large to unpack. Save it as DOCX or text",
            ));
        }
        spend(room, size)?;
    }
    // Pages may share their parts, so what they draw is counted apart from what is stored.
    let mut drawable = *room;
    for page in document.get_pages().into_values() {
        let content = document.get_page_content(page).map_err(Fault::damaged)?;
        check_forms(&document, &content, page_resources(&document, page)?, 0, &mut drawable)?;
    }
    let mut typist = Typist::default();
    pdf_extract::output_doc(&document, &mut typist).map_err(Fault::damaged)?;
    typist.lines.retain(|line| !line.text.trim().is_empty());
    Ok(typist.lines)
}

fn spend(room: &mut usize, bytes: usize) -> Result<(), Fault> {
    *room = room.saturating_sub(bytes);
    if *room == 0 { Err(unpacks_too_large()) } else { Ok(()) }
}

/// Keeps out an oversized bundle of objects, which loading itself would unpack.
fn admit(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    match object.as_stream() {
        Ok(stream)
            if stream.dict.has_type(b"ObjStm") && unpacked_size(stream) > MAX_STREAM_BYTES =>
        {
            None
        }
        _ => Some((id, object.clone())),
    }
}

/// Counts no further than just past the limit.
fn unpacked_size(stream: &Stream) -> usize {
    let mut data = stream.content.clone();
    for filter in stream.filters().unwrap_or_default() {
        if filter == b"FlateDecode" {
            let mut inflated = Vec::new();
            // What comes before a damaged spot counts too.
            let _ = ZlibDecoder::new(&data[..])
                .take(MAX_STREAM_BYTES as u64 + 1)
                .read_to_end(&mut inflated);
            data = inflated;
        } else {
            let stage = Dictionary::from_iter([("Filter", Object::Name(filter.to_vec()))]);
            data = Stream::new(stage, data).decompressed_content().unwrap_or_default();
        }
        if data.len() > MAX_STREAM_BYTES {
            break;
        }
    }
    data.len()
}

fn dictionary<'a>(
    document: &'a Document,
    parent: &'a Dictionary,
    key: &[u8],
) -> Option<&'a Dictionary> {
    parent.get_deref(key, document).and_then(Object::as_dict).ok()
}

fn page_resources(document: &Document, page: ObjectId) -> Result<Option<&Dictionary>, Fault> {
    let ancestry = std::iter::successors(document.get_dictionary(page).ok(), |child| {
        dictionary(document, child, b"Parent")
    })
    .take(MAX_DEPTH)
    .collect_vec();
    if ancestry.len() == MAX_DEPTH {
        return Err(Fault::damaged("its pages form a loop"));
    }
    Ok(ancestry.into_iter().find_map(|node| dictionary(document, node, b"Resources")))
}

/// Follows the forms that `content` draws, as reading will, to be sure that there is an end.
fn check_forms(
    document: &Document,
    content: &[u8],
    resources: Option<&Dictionary>,
    depth: usize,
    room: &mut usize,
) -> Result<(), Fault> {
    // Even an empty form takes time.
    spend(room, content.len() + 1024)?;
    if depth == MAX_DEPTH {
        return Err(Fault::damaged("its drawings form a loop"));
    }
    let Some(forms) = resources.and_then(|all| dictionary(document, all, b"XObject")) else {
        return Ok(());
    };
    let operations = Content::decode(content).map_err(Fault::damaged)?.operations;
    let drawn = operations.iter().filter(|step| step.operator == "Do").filter_map(|step| {
        forms.get_deref(step.operands.first()?.as_name().ok()?, document).ok()?.as_stream().ok()
    });
    for form in drawn {
        let content = form.decompressed_content().unwrap_or_else(|_| form.content.clone());
        let resources = dictionary(document, &form.dict, b"Resources").or(resources);
        check_forms(document, &content, resources, depth + 1, room)?;
    }
    Ok(())
}

struct TextLine {
    text: String,
    page: u32,
    left: f64,
    right: f64,
    baseline: f64,
    size: f64,
}

/// Gathers placed letters into lines.
#[derive(Default)]
struct Typist {
    lines: Vec<TextLine>,
    page: u32,
    letters: usize,
}

impl OutputDev for Typist {
    fn begin_page(
        &mut self,
        page: u32,
        _: &MediaBox,
        _: Option<(f64, f64, f64, f64)>,
    ) -> Result<(), OutputError> {
        self.page = page;
        Ok(())
    }

    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        spacing: f64,
        size: f64,
        letter: &str,
    ) -> Result<(), OutputError> {
        self.letters += 1;
        if self.letters > 2 * MAX_CELL_CHARS {
            return Err(io::Error::other("it has far too much text").into());
        }
        let (left, baseline) = (at.m31, at.m32);
        let right = left + (width * size + spacing) * at.m11.hypot(at.m12);
        let (page, size) = (self.page, size * at.m21.hypot(at.m22));
        match self.lines.last_mut() {
            Some(line)
                if line.page == page
                    && (line.baseline - baseline).abs() <= 0.6 * line.size.max(size) =>
            {
                let apart = left > line.right + 0.12 * size || left < line.right - 2.0 * size;
                if apart && letter != " " && !line.text.ends_with(' ') {
                    line.text.push(' ');
                }
                line.text += letter;
                line.right = right;
            }
            _ => self.lines.push(TextLine {
                text: letter.to_owned(),
                page,
                left,
                right,
                baseline,
                size,
            }),
        }
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}

/// Joins wrapped lines. Gaps are measured against the document's own, as essays are often
/// double-spaced.
fn paragraphs(lines: &[TextLine]) -> String {
    let gap = |(above, below): (&TextLine, &TextLine)| {
        (above.page == below.page).then(|| (above.baseline - below.baseline).abs() / below.size)
    };
    let gaps = lines.iter().tuple_windows().filter_map(gap).sorted_by(f64::total_cmp).collect_vec();
    let usual_gap = gaps.get(gaps.len() / 4).map_or(1.2, |gap| gap.min(2.5));
    let margin = lines.iter().map(|line| line.right).fold(f64::MIN, f64::max);

    let mut text = lines.first().map_or("", |line| line.text.trim()).to_owned();
    for (above, below) in lines.iter().tuple_windows() {
        let words = below.text.trim();
        let first_word = words.chars().take_while(|c| !c.is_whitespace()).take(20).count();
        let wrapped = above.right + (first_word + 2) as f64 * 0.6 * below.size > margin;
        let spaced = gap((above, below)).is_some_and(|gap| gap > 1.25 * usual_gap);
        let indented = below.left > above.left + below.size || below.text.starts_with("  ");
        let ends_sentence = above.text.trim_end().ends_with(['.', '!', '?', '"', '”', '。']);
        text += match () {
            _ if spaced || indented && (ends_sentence || !wrapped) => "\n\n",
            _ if wrapped && !words.starts_with(['•', '-']) => " ",
            _ => "\n",
        };
        text += words;
    }
    // Typesetters' joined letters would keep a quoted phrase from being found.
    let joined = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl"), ('\0', "")];
    joined.iter().fold(text, |text, (ligature, letters)| text.replace(*ligature, letters))
}
