//! Bar charts of how many records have each score, as PNG. Counts run from the lowest score up.

use itertools::Itertools;
use plotters::style::RGBColor;

use super::chart_canvas::{
    Align, BLUE, Canvas, ChartError, Drawn, FAINT_INK, Frame, GREY, INK, LINE, MARGIN, TEXT, WIDTH,
    drawable_names, round_steps, shortened, width_of,
};
use crate::domain::Scale;

const COLUMNS_HEIGHT: i32 = 460;
/// More rows than this would make the picture too tall for a chat to show.
const MAX_ROWS: usize = 13;
const NAME_ROOM: i32 = 400;

/// A name, a colour and a count for each level.
type Series<'a> = (&'a str, RGBColor, &'a [usize]);

struct Bars<'a> {
    names: Vec<String>,
    series: &'a [Series<'a>],
    most: usize,
}

/// With `before`, it shows what a plan changes.
pub fn scores_chart(
    scale: &Scale,
    before: Option<&[usize]>,
    counts: &[usize],
) -> Result<Vec<u8>, ChartError> {
    let series: &[Series] = match before {
        Some(before) => &[("Before", GREY, before), ("After", BLUE, counts)],
        None => &[("", BLUE, counts)],
    };
    let (names, numbered) =
        drawable_names(scale.levels().map(|level| scale.score(level).to_string()).collect());
    let most = series.iter().flat_map(|(_, _, counts)| counts.iter().copied()).max().unwrap_or(0);
    let bars = Bars { names, series, most: most.max(1) };
    let key = series
        .iter()
        .filter(|(name, ..)| !name.is_empty())
        .map(|&(name, colour, _)| (name, colour))
        .collect_vec();
    let frame = Frame {
        title: "Records by score",
        key: &key,
        footnote: numbered.then_some("Scores are numbered from the lowest."),
    };

    let slot = (WIDTH - 2 * MARGIN) / bars.names.len() as i32;
    let names_fit = bars.names.iter().all(|name| width_of(name) + 20 <= slot.min(260));
    let counts_fit = width_of(&bars.most.to_string()) + 6 <= slot * 5 / 6 / series.len() as i32;
    if !(names_fit && counts_fit) && bars.names.len() <= MAX_ROWS {
        frame.png(bars.row_height() * bars.names.len() as i32, |canvas| bars.rows(canvas))
    } else {
        frame.png(COLUMNS_HEIGHT, |canvas| bars.columns(canvas, counts_fit))
    }
}

impl Bars<'_> {
    /// Each series' position, colour and count at one level.
    fn at(&self, level: usize) -> impl Iterator<Item = (i32, RGBColor, usize)> {
        let series = (0..).zip(self.series);
        series.map(move |(place, (_, colour, counts))| {
            (place, *colour, counts.get(level).copied().unwrap_or(0))
        })
    }

    /// One record among thousands still shows.
    fn length(&self, count: usize, longest: i32) -> i32 {
        let length = (count as f64 / self.most as f64 * f64::from(longest)).round() as i32;
        if count == 0 { 0 } else { length.max(4) }
    }

    fn row_height(&self) -> i32 {
        self.bar_height() * self.series.len() as i32 + 18
    }

    fn bar_height(&self) -> i32 {
        if self.series.len() == 1 { LINE } else { 32 }
    }

    /// Bars that lie beside their names, the highest score on top.
    fn rows(&self, canvas: &Canvas) -> Drawn {
        let names = self.names.iter().map(|name| shortened(name, TEXT, NAME_ROOM)).collect_vec();
        let left = MARGIN + names.iter().map(|name| width_of(name)).max().unwrap_or(0) + 18;
        let longest = WIDTH - MARGIN - left - width_of(&self.most.to_string()) - 12;
        let (row, bar) = (self.row_height(), self.bar_height());
        for (place, (level, name)) in (0..).zip(names.iter().enumerate().rev()) {
            canvas.text(name, (left - 18, place * row + row / 2), Align::Right, INK)?;
            for (series, colour, count) in self.at(level) {
                let (top, end) =
                    (place * row + 9 + series * bar, left + self.length(count, longest));
                canvas.fill(left..end, top..top + bar - 2, colour)?;
                canvas.text(
                    &count.to_string(),
                    (end + 12, top + bar / 2),
                    Align::Left,
                    ink_for(colour),
                )?;
            }
        }
        canvas.fill(left - 2..left, 0..row * names.len() as i32, FAINT_INK)
    }

    /// Bars that stand on their names, each with its count or else against a grid.
    fn columns(&self, canvas: &Canvas, counted: bool) -> Drawn {
        let floor = COLUMNS_HEIGHT - LINE - 6;
        let longest = floor - LINE - 4;
        let left = MARGIN + if counted { 0 } else { width_of(&self.most.to_string()) + 12 };
        if !counted {
            let step = round_steps().find(|step| self.most / step < 5).unwrap_or(self.most);
            for count in (0..=self.most).step_by(step) {
                canvas.grid_line(&count.to_string(), left, floor - self.length(count, longest))?;
            }
        }
        let slot = f64::from(WIDTH - MARGIN - left) / self.names.len() as f64;
        let centre = |level: usize| left + ((level as f64 + 0.5) * slot) as i32;
        let span = (slot * 5.0 / 6.0).min(240.0) as i32;
        let side_by_side = span >= 12;
        for level in 0..self.names.len() {
            for (series, colour, count) in self.at(level) {
                let width = if side_by_side {
                    span / self.series.len() as i32
                } else {
                    (span >> series).max(2)
                };
                let start = centre(level)
                    + if side_by_side { series * width - span / 2 } else { -width / 2 };
                let top = floor - self.length(count, longest);
                canvas.fill(start..start + width, top..floor, colour)?;
                if counted {
                    canvas.text(
                        &count.to_string(),
                        (start + width / 2, top - 22),
                        Align::Centre,
                        ink_for(colour),
                    )?;
                }
            }
        }
        canvas.fill(left..WIDTH - MARGIN, floor..floor + 2, FAINT_INK)?;
        canvas.axis_names(&self.names, centre, floor)
    }
}

fn ink_for(bar: RGBColor) -> RGBColor {
    if bar == GREY { FAINT_INK } else { INK }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The column and row of every pixel of one colour.
    pub fn pixels_of(png: &[u8], colour: RGBColor) -> Vec<(usize, usize)> {
        let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut bytes).unwrap().width as usize;
        let found = bytes.chunks(3).positions(|pixel| pixel == [colour.0, colour.1, colour.2]);
        found.map(|at| (at % width, at / width)).collect()
    }

    #[test]
    fn bars_are_in_proportion_to_their_counts() {
        let png = scores_chart(&"1-2".parse().unwrap(), None, &[10, 30]).unwrap();
        let (low, high): (Vec<(usize, usize)>, Vec<_>) =
            pixels_of(&png, BLUE).into_iter().partition(|(x, _)| *x < 450);
        assert!((high.len() as f64 / low.len() as f64 - 3.0).abs() < 0.1);
    }

    #[test]
    fn one_record_shows_on_any_scale_and_none_draws_no_bar() {
        for scale in ["0-100", "1-12", "Far below what was expected of this year,主婦", "ضعيف,جيد"]
        {
            let scale: Scale = scale.parse().unwrap();
            let blue = |after: &[usize]| {
                pixels_of(&scores_chart(&scale, Some(&[0, 100_000]), after).unwrap(), BLUE).len()
            };
            assert!(blue(&[1]) > blue(&[]), "{scale}");
            assert_eq!(pixels_of(&scores_chart(&scale, None, &[0, 0]).unwrap(), BLUE), []);
        }
    }
}
