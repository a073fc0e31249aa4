use super::*;
use crate::domain::Records;
use crate::scoring::fixtures::*;

fn distinct(pairs: &[Pair]) -> bool {
    pairs.iter().map(|&(a, b)| (a.min(b), a.max(b))).all_unique()
        && pairs.iter().all(|(a, b)| a != b)
}

fn asked(board: &Board) -> Vec<Pair> {
    board.evidence.comparisons.iter().map(|c| (c.a, c.b)).collect()
}

#[test]
fn a_schedule_keeps_to_its_budget_and_to_the_pairs_there_are() {
    let sizes = (0..40).chain([86, 500, 9999, 10_000, 100_000]);
    for (texts, effort) in sizes.cartesian_product([None, Some(0), Some(1), Some(20)]) {
        let plan = schedule(texts, effort, Objective::Calibrated);
        let each = effort.map_or(if texts < 10_000 { 5 } else { 2 }, usize::from);
        assert!(plan.total() <= each * texts && plan.swapped <= plan.random);
        assert!(plan.total() - plan.swapped <= texts * texts.saturating_sub(1) / 2);
        assert!(each == 0 || texts >= 10_000 || plan.random + 1 >= texts);
        assert!(schedule(texts, effort, Objective::Agreement).adaptive_rounds.is_empty());
    }
    assert_eq!(schedule(500, None, Objective::Calibrated).total(), 2500);
}

#[test]
fn the_first_random_pairs_connect_each_group_and_the_last_exhaust_it() {
    let board = grouped(&[1, 2, 7, 20], 3);
    let texts = board.records.canonical_texts();
    let mut pieces = (0..30).collect_vec();
    for (a, b) in random(&board, &texts, 26) {
        let (from, to) = (pieces[a.index()], pieces[b.index()]);
        pieces.iter_mut().filter(|piece| **piece == from).for_each(|piece| *piece = to);
    }
    assert_eq!(pieces.iter().unique().count(), 4);
    let all = random(&board, &texts, 1000);
    assert!(distinct(&all) && all.iter().all(|&(a, b)| group_of(&board, a) == group_of(&board, b)));
    assert_eq!(all.len(), 1 + 21 + 190);
}

#[test]
fn pairs_do_not_depend_on_row_order() {
    let bodies = |order: Vec<usize>| {
        let records = Records::plain(order.iter().map(|i| (i.to_string(), format!("text {i}"))));
        let board = with(
            Board { records: records.into(), ..board(0, 5) },
            (0..20).map(|at| rated(at, "j", order[at] % 5)),
        );
        let texts = (0..20).map(TextNo::at).collect_vec();
        let pairs = [random(&board, &texts, 50), adaptive(&board, &fitted(&board), &texts, 15)];
        pairs.concat().into_iter().map(|(a, b)| (order[a.index()], order[b.index()])).collect_vec()
    };
    assert_eq!(bodies((0..20).collect()), bodies((0..20).rev().collect()));
}

#[test]
fn adaptive_pairs_are_new_and_close_and_run_out() {
    let board = judged(40, 300, right(1.0));
    let (fit, texts) = (fitted(&board), board.records.canonical_texts());
    let close = adaptive(&board, &fit, &texts, 20);
    assert_eq!(close.len(), 20);
    assert!(close.iter().map(|(a, b)| a.0.abs_diff(b.0)).sum::<u32>() < 20 * 5);
    let all = [asked(&board), adaptive(&board, &fit, &texts, 1000)].concat();
    assert!(distinct(&all));
    assert_eq!(all.len(), 780);
}

#[test]
fn swapped_pairs_reverse_random_ones() {
    let board = judged(20, 50, right(1.0));
    let again = swapped(&board, &board.records.canonical_texts(), 10);
    assert_eq!(
        again.iter().filter(|&&(a, b)| asked(&board).contains(&(b, a))).unique().count(),
        10
    );
}

#[test]
fn an_arrival_meets_fitted_texts_near_its_rating() {
    let first = with(board(50, 5), ladder(0..50).chain((0..50).map(|i| rated(i, "j", i / 10))));
    let fit = fitted(&first);
    let later = with(grown(first, 52), [rated(50, "j", 4), rated(51, "j", 4)]);
    let pairs = for_arrivals(&later, &fit, &[TextNo(50)], 4);
    assert!(pairs.len() == 4 && distinct(&pairs));
    assert!(pairs.iter().all(|&(a, b)| a.max(b) == TextNo(50) && a.min(b).0 >= 35));
}

#[test]
fn a_large_board_draws_its_random_pairs_from_a_sample() {
    let board = board(LARGE_BOARD, 5);
    let texts = board.records.canonical_texts();
    // A job first probes the judge with a few of them.
    let mut pairs = random(&board, &texts, 40);
    let probe = pairs.iter().map(|&(a, b)| beats(a.index(), b.index())).collect_vec();
    pairs.extend(random(&with(board, probe), &texts, SAMPLE_PAIRS - 40));
    assert_eq!(
        (pairs.len(), pairs.iter().flat_map(|&(a, b)| [a, b]).unique().count()),
        (SAMPLE_PAIRS, SAMPLE_TEXTS)
    );
}
