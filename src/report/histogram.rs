//! The distribution of scores, as text.

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::domain::{Level, Scale};

/// A wider scale is shown in bands, so that it fits on a screen.
const MAX_LINES: usize = 21;
const LONGEST_BAR: usize = 40;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// A line for each score, highest first, within `width` columns. Counts run from the lowest score up.
pub fn histogram(scale: &Scale, counts: &[usize], width: usize) -> String {
    let levels = scale.levels().collect_vec();
    let band = |levels: &[Level]| {
        let ends = [levels[0], levels[levels.len() - 1]].into_iter().dedup();
        let name = ends.map(|level| scale.score(level)).join("–");
        let count: usize = levels.iter().filter_map(|level| counts.get(level.index())).sum();
        (clipped(&name, (width / 3).max(8)), count)
    };
    let bands = levels.chunks(levels.len().div_ceil(MAX_LINES)).rev().map(band).collect_vec();
    let name_width = bands.iter().map(|(name, _)| name.width()).max().unwrap_or(0);
    let most = bands.iter().map(|(_, count)| *count).max().unwrap_or(0).max(1);
    let digits = most.to_string().len();
    let longest = width.saturating_sub(name_width + digits + 3).clamp(1, LONGEST_BAR);

    let line = |(name, count): &(String, usize)| {
        let eighths = (8 * longest * count).div_ceil(most);
        let (padding, bar) = (" ".repeat(name_width - name.width()), "█".repeat(eighths / 8));
        format!("{padding}{name}  {count:digits$} {bar}{}", EIGHTHS[eighths % 8])
            .trim_end()
            .to_owned()
    };
    bands.iter().map(line).join("\n")
}

fn clipped(name: &str, room: usize) -> String {
    let name = name.replace(char::is_control, " ");
    if name.width() <= room {
        return name;
    }
    let mut used = 1;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used <= room
    };
    name.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_line_up_whatever_the_script() {
        let scale = "不合格,ok,good".parse().unwrap();
        let lines = ["  good    1 ▏", "    ok    0", "不合格  100 █████████"];
        assert_eq!(histogram(&scale, &[100, 0, 1], 21), lines.join("\n"));
    }

    #[test]
    fn a_wide_scale_is_banded_and_loses_no_record() {
        let text = histogram(&"0-100".parse().unwrap(), &[1; 101], 80);
        let counts = text
            .lines()
            .map(|line| line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap());
        assert_eq!((text.lines().count(), counts.sum::<usize>()), (21, 101));
    }
}
