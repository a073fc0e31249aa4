//! What all charts share: the page, its colours and its lettering.
//!
//! A chart is an opaque card, so it reads the same in light and dark themes. A phone shows it
//! about 340 points wide, which makes its smallest lettering about 11 points high.

use std::ops::Range;
use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, ScaleFont, point};
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::prelude::*;

pub(super) const WIDTH: i32 = 900;
pub(super) const MARGIN: i32 = 36;
pub(super) const TEXT: f32 = 34.0;
const TITLE: f32 = 44.0;
/// The height of a line of `TEXT`.
pub(super) const LINE: i32 = 46;

pub(super) const INK: RGBColor = RGBColor(28, 33, 40);
pub(super) const FAINT_INK: RGBColor = RGBColor(88, 96, 108);
pub(super) const BLUE: RGBColor = RGBColor(31, 102, 204);
pub(super) const GREY: RGBColor = RGBColor(176, 184, 196);
const RULE: RGBColor = RGBColor(224, 228, 234);

static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(include_bytes!("../../assets/fonts/wqy-microhei-subset.ttf"))
        .expect("the bundled font is valid")
});

#[derive(Debug, thiserror::Error)]
pub enum ChartError {
    #[error("could not draw the chart: {0}")]
    Draw(String),
    #[error("could not encode the chart: {0}")]
    Encode(#[from] png::EncodingError),
}

impl<E: std::error::Error + Send + Sync> From<DrawingAreaErrorKind<E>> for ChartError {
    fn from(error: DrawingAreaErrorKind<E>) -> Self {
        Self::Draw(error.to_string())
    }
}

pub(super) type Drawn = Result<(), ChartError>;

/// Which part of a text stands at its position.
#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Centre,
    Right,
}

pub(super) struct Canvas<'a>(DrawingArea<BitMapBackend<'a>, Shift>);

/// The title and key above a chart, and a footnote below it.
pub(super) struct Frame<'a> {
    pub title: &'a str,
    pub key: &'a [(&'a str, RGBColor)],
    pub footnote: Option<&'a str>,
}

impl Frame<'_> {
    /// Draws the frame around a body of the given height, which counts its own pixels from 0.
    pub fn png(
        &self,
        body: i32,
        draw: impl FnOnce(&Canvas) -> Drawn,
    ) -> Result<Vec<u8>, ChartError> {
        let title = Some(self.title).filter(|title| is_drawable(title) && !title.trim().is_empty());
        let key_top = MARGIN + title.map_or(0, |_| 64);
        let top = key_top + if self.key.is_empty() { 0 } else { LINE + 8 };
        let height = top + body + self.footnote.map_or(0, |_| LINE) + MARGIN;
        let size = (WIDTH as u32, height as u32);
        let mut pixels = vec![u8::MAX; 3 * (WIDTH * height) as usize];
        {
            let page = Canvas(BitMapBackend::with_buffer(&mut pixels, size).into_drawing_area());
            let room = WIDTH - 2 * MARGIN;
            if let Some(title) = title {
                page.letter(&shortened(title, TITLE, room), (MARGIN, MARGIN + 22), TITLE, INK)?;
            }
            let (mut x, y) = (MARGIN, key_top + LINE / 2);
            for (name, colour) in self.key {
                page.fill(x..x + 26, y - 13..y + 13, *colour)?;
                page.text(name, (x + 38, y), Align::Left, FAINT_INK)?;
                x += width_of(name) + 74;
            }
            if let Some(footnote) = self.footnote {
                page.text(footnote, (MARGIN, top + body + LINE * 2 / 3), Align::Left, FAINT_INK)?;
            }
            page.0.draw(&Rectangle::new([(0, 0), (WIDTH - 1, height - 1)], GREY))?;
            draw(&Canvas(page.0.margin(top, 0, 0, 0)))?;
        }
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, size.0, size.1);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        writer.finish()?;
        Ok(png)
    }
}

impl Canvas<'_> {
    pub fn fill(&self, across: Range<i32>, down: Range<i32>, colour: RGBColor) -> Drawn {
        if across.is_empty() || down.is_empty() {
            return Ok(());
        }
        let corners = [(across.start, down.start), (across.end, down.end)];
        Ok(self.0.draw(&Rectangle::new(corners, colour.filled()))?)
    }

    pub fn line(&self, from: (i32, i32), to: (i32, i32), colour: RGBColor) -> Drawn {
        Ok(self.0.draw(&PathElement::new([from, to], colour.stroke_width(4)))?)
    }

    pub fn dot(&self, centre: (i32, i32), radius: i32, colour: RGBColor) -> Drawn {
        Ok(self.0.draw(&Circle::new(centre, radius, colour.filled()))?)
    }

    /// A line across the chart from `left`, with its value before it.
    pub fn grid_line(&self, value: &str, left: i32, y: i32) -> Drawn {
        self.fill(left..WIDTH - MARGIN, y..y + 2, RULE)?;
        self.text(value, (left - 12, y), Align::Right, FAINT_INK)
    }

    /// Names under places along an axis, leaving out as many as it takes for the rest to fit.
    pub fn axis_names(&self, names: &[String], x_of: impl Fn(usize) -> i32, y: i32) -> Drawn {
        let names = names.iter().map(|name| shortened(name, TEXT, 240)).collect_vec();
        let room = names.iter().map(|name| width_of(name)).max().unwrap_or(0) + 20;
        let fits = |&step: &usize| step >= names.len() || x_of(step) - x_of(0) >= room;
        let step = round_steps().find(fits).unwrap_or(1);
        let mut taken = i32::MIN;
        for (index, name) in names.iter().enumerate().step_by(step) {
            let half = width_of(name) / 2;
            let x = x_of(index).clamp(12 + half, WIDTH - 12 - half);
            if x - half > taken {
                self.fill(x_of(index) - 1..x_of(index) + 1, y..y + 10, FAINT_INK)?;
                self.text(name, (x, y + 34), Align::Centre, INK)?;
                taken = x + half + 8;
            }
        }
        Ok(())
    }

    /// `y` is the middle of the line.
    pub fn text(&self, text: &str, (x, y): (i32, i32), align: Align, colour: RGBColor) -> Drawn {
        let before = match align {
            Align::Left => 0,
            Align::Centre => width_of(text) / 2,
            Align::Right => width_of(text),
        };
        self.letter(text, (x - before, y), TEXT, colour)
    }

    /// Places glyphs itself, since plotters drops their side bearings and so spaces them unevenly.
    fn letter(&self, text: &str, (x, y): (i32, i32), size: f32, colour: RGBColor) -> Drawn {
        let font = FONT.as_scaled(size);
        let (mut pen, mut pixels) = (point(x as f32, (y as f32 + 0.3 * size).round()), Vec::new());
        for id in text.chars().map(|letter| font.glyph_id(letter)) {
            if let Some(glyph) = font.outline_glyph(id.with_scale_and_position(size, pen)) {
                let corner = glyph.px_bounds().min;
                glyph.draw(|x, y, cover| {
                    pixels.push(((corner.x as i32 + x as i32, corner.y as i32 + y as i32), cover));
                });
            }
            pen.x += font.h_advance(id);
        }
        for (at, cover) in pixels {
            self.0.draw_pixel(at, &colour.mix(cover.min(1.0).into()))?;
        }
        Ok(())
    }
}

/// 1, 2, 5, 10, 20 and so on.
pub(super) fn round_steps() -> impl Iterator<Item = usize> {
    (0..9).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)))
}

/// The names, or their numbers from 1 if the font cannot write one of them. True when numbered.
pub(super) fn drawable_names(names: Vec<String>) -> (Vec<String>, bool) {
    if names.iter().all(|name| is_drawable(name)) {
        (names.iter().map(|name| name.split_whitespace().join(" ")).collect(), false)
    } else {
        ((1..=names.len()).map(|number| number.to_string()).collect(), true)
    }
}

pub(super) fn width_of(text: &str) -> i32 {
    text.chars().map(|letter| advance(letter, TEXT)).sum::<f32>() as i32
}

/// The text on one line, cut with an ellipsis to fit in `room` pixels.
pub(super) fn shortened(text: &str, size: f32, room: i32) -> String {
    let text = text.split_whitespace().join(" ");
    let fitting = |room: f32| {
        let mut used = 0.0;
        let fits = |letter: &char| {
            used += advance(*letter, size);
            used < room + 1.0
        };
        text.chars().take_while(fits).collect::<String>()
    };
    match fitting(room as f32) {
        whole if whole == text => whole,
        _ => fitting(room as f32 - advance('…', size)).trim_end().to_owned() + "…",
    }
}

fn advance(letter: char, size: f32) -> f32 {
    FONT.as_scaled(size).h_advance(FONT.glyph_id(letter))
}

fn is_drawable(text: &str) -> bool {
    text.chars().all(|letter| letter.is_whitespace() || FONT.glyph_id(letter).0 != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_the_font_lacks_are_numbered() {
        let names = |names: [&str; 2]| drawable_names(names.map(str::to_owned).to_vec());
        assert_eq!(names(["不合格", "отлично"]), (vec!["不合格".into(), "отлично".into()], false));
        assert_eq!(names(["ضعيف", "good"]), (vec!["1".into(), "2".into()], true));
    }

    #[test]
    fn long_text_is_cut_to_its_room() {
        let cut = shortened("Exceeds every expectation by far", TEXT, 200);
        assert!(cut.starts_with("Exceeds") && cut.ends_with('…') && width_of(&cut) <= 201);
        assert_eq!(shortened("pass", TEXT, width_of("pass")), "pass");
    }
}
