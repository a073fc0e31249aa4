//! A chart of pass rates over time, each with its interval, as PNG.

use itertools::Itertools;
use plotters::style::{RGBColor, WHITE};

use super::chart_canvas::{
    Align, BLUE, ChartError, Frame, INK, LINE, MARGIN, WIDTH, drawable_names, width_of,
};

const HEIGHT: i32 = 500;
const PALE_BLUE: RGBColor = RGBColor(178, 204, 240);

/// Rates and the interval's ends are shares from 0 to 1.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct TrendPoint {
    pub label: String,
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

/// Points run from the oldest. One whose rate is not a number leaves a gap.
pub fn trend_chart(title: &str, points: &[TrendPoint]) -> Result<Vec<u8>, ChartError> {
    let (names, numbered) =
        drawable_names(points.iter().map(|point| point.label.clone()).collect());
    let key = [("Pass rate", BLUE), ("Interval", PALE_BLUE)];
    let frame = Frame {
        title,
        key: &key,
        footnote: numbered.then_some("Runs are numbered from the oldest."),
    };

    let (left, ceiling, floor) = (MARGIN + width_of("100%") + 12, LINE + 4, HEIGHT - LINE - 6);
    let slot = f64::from(WIDTH - MARGIN - left) / points.len().max(1) as f64;
    let x_of = |index: usize| left + ((index as f64 + 0.5) * slot) as i32;
    let y_of = |share: f64| floor - (share.clamp(0.0, 1.0) * f64::from(floor - ceiling)) as i32;
    let known = points.iter().enumerate().filter(|(_, point)| point.rate.is_finite()).collect_vec();
    let radius = (slot as i32 / 3).clamp(2, 11);

    frame.png(HEIGHT, |canvas| {
        for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
            canvas.grid_line(&percent(share), left, y_of(share))?;
        }
        for &(index, point) in &known {
            let x = x_of(index);
            canvas.fill(x - radius..x + radius, y_of(point.high)..y_of(point.low), PALE_BLUE)?;
        }

        for (&(index, from), &(next, to)) in known.iter().tuple_windows() {
            if next == index + 1 {
                canvas.line((x_of(index), y_of(from.rate)), (x_of(next), y_of(to.rate)), BLUE)?;
            }
        }
        // When there is no room for every figure, the latest is the one that matters.
        let all_fit = slot >= f64::from(width_of("100%") + 8);
        for &(index, point) in &known {
            canvas.dot((x_of(index), y_of(point.rate)), radius, BLUE)?;
            if all_fit || index + 1 == points.len() {
                let near =
                    known.iter().filter(|(other, _)| x_of(index).abs_diff(x_of(*other)) < 50);
                let top = near.map(|(_, other)| other.high).fold(point.rate, f64::max);
                let x = x_of(index).min(WIDTH - 12 - width_of("100%") / 2);
                let (figure, y) = (percent(point.rate), y_of(top) - 28);
                // No line may run through a figure.
                let half = width_of(&figure) / 2 + 4;
                canvas.fill(x - half..x + half, y - 16..y + 16, WHITE)?;
                canvas.text(&figure, (x, y), Align::Centre, INK)?;
            }
        }
        canvas.axis_names(&names, x_of, floor)
    })
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

#[cfg(test)]
mod tests {
    use super::super::chart::tests::pixels_of;
    use super::*;

    #[test]
    fn a_higher_rate_stands_higher_and_a_missing_one_is_not_drawn() {
        let point =
            |rate: f64| TrendPoint { label: "run".into(), rate, low: rate - 0.1, high: rate + 0.1 };
        let png = trend_chart("", &[point(0.2), point(f64::NAN), point(0.9)]).unwrap();
        let blue = pixels_of(&png, BLUE);
        let lowest = |across: std::ops::Range<usize>| {
            blue.iter().filter(|(x, _)| across.contains(x)).map(|(_, y)| *y).max()
        };
        assert_eq!(lowest(400..600), None);
        assert!(lowest(100..400).unwrap() > lowest(600..900).unwrap() + 200);
        assert!(trend_chart("", &[]).is_ok());
    }
}
