//! How a number of questions is shared among types, scopes, personas, languages and styles.

use std::cmp::Reverse;

use crate::domain::QuestionKind::{Edge, Typical};
use crate::domain::QuestionScope::{In, Out};
use crate::domain::*;

type Bucket = (QuestionKind, QuestionScope, usize);

/// Each bucket's share, in percent.
const WITH_KNOWLEDGE: &[Bucket] =
    &[(Typical, In, 70), (Edge, In, 15), (Typical, Out, 10), (Edge, Out, 5)];
const WITHOUT_KNOWLEDGE: &[Bucket] = &[(Typical, Out, 80), (Edge, Out, 20)];
const USUAL_LANGUAGE: &str = "English";

/// The traits of each of `count` new questions for a suite.
pub(super) fn mix(suite: &Suite, wanted: &GenerateQuestions, count: usize) -> Vec<QuestionTraits> {
    let buckets = if suite.documents.is_empty() { WITHOUT_KNOWLEDGE } else { WITH_KNOWLEDGE };
    let in_bucket = |(&(kind, scope, _), share)| {
        let traits = QuestionTraits { kind: Some(kind), scope: Some(scope), ..Default::default() };
        std::iter::repeat_n(traits, share)
    };
    let mut all: Vec<_> = buckets.iter().zip(shares(buckets, count)).flat_map(in_bucket).collect();

    // Remainders go to the personas that have the fewest questions so far.
    let mut personas: Vec<_> = suite.personas.iter().map(|it| it.title.clone()).collect();
    personas.sort_by_cached_key(|title| {
        suite.questions.iter().filter(|it| it.traits.persona.as_ref() == Some(title)).count()
    });
    let languages = or_else(&wanted.languages, USUAL_LANGUAGE.to_owned());
    let styles = or_else(&wanted.styles, QuestionStyle::Regular);
    let people = personas.len().max(1);
    for (at, traits) in all.iter_mut().enumerate() {
        traits.persona = personas.get(at % people).cloned();
        traits.language = Some(languages[turn(at, languages.len(), people)].clone());
        traits.style = Some(styles[turn(at, styles.len(), people * languages.len())]);
    }
    all
}

/// Each question goes to the bucket furthest below its share, but first every bucket gets one.
fn shares(buckets: &[Bucket], count: usize) -> Vec<usize> {
    let mut given = vec![0; buckets.len()];
    for _ in 0..count {
        let claim = |&at: &usize| {
            let owed = (buckets[at].2 * count) as isize - 100 * given[at] as isize;
            (given[at] == 0, owed, Reverse(at))
        };
        (0..buckets.len()).max_by_key(claim).into_iter().for_each(|at| given[at] += 1);
    }
    given
}

/// Takes `choices` in turn. It skips one whenever it would fall back into step with a cycle of
/// length `other`, so that no persona is left with one language.
fn turn(at: usize, choices: usize, other: usize) -> usize {
    let in_step = (1..=choices).map(|times| times * other).find(|length| length % choices == 0);
    (at + at / in_step.unwrap_or(choices)) % choices
}

fn or_else<T: Clone>(given: &[T], usual: T) -> Vec<T> {
    if given.is_empty() { vec![usual] } else { given.to_vec() }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn shares_follow_the_ratios_and_a_small_suite_misses_no_bucket() {
        assert_eq!(shares(WITH_KNOWLEDGE, 100), [70, 15, 10, 5]);
        assert_eq!(shares(WITH_KNOWLEDGE, 10), [7, 1, 1, 1]);
        assert_eq!(shares(WITH_KNOWLEDGE, 4), [1, 1, 1, 1]);
        assert_eq!(shares(WITH_KNOWLEDGE, 1), [1, 0, 0, 0]);
        assert_eq!(shares(WITHOUT_KNOWLEDGE, 10), [8, 2]);
    }

    #[test]
    fn personas_and_languages_get_even_shares_and_every_pairing() {
        for (people, tongues, count) in itertools::iproduct!(1..6, 1..5, 1..50) {
            let persona = |n: usize| Persona { title: n.to_string(), ..Persona::default() };
            let suite = Suite { personas: (0..people).map(persona).collect(), ..Suite::default() };
            let languages = (0..tongues).map(|n: usize| n.to_string()).collect();
            let all = mix(&suite, &GenerateQuestions { languages, ..Default::default() }, count);
            let spread = |key: fn(&QuestionTraits) -> &Option<String>| {
                let counts = all.iter().map(key).counts();
                counts.values().max().unwrap() - counts.values().min().unwrap()
            };
            assert_eq!(all.len(), count);
            assert!(spread(|it| &it.persona) <= 1 && spread(|it| &it.language) <= 1);
            let pairings = all.iter().map(|it| (&it.persona, &it.language)).unique().count();
            assert_eq!(pairings, count.min(people * tongues));
        }
    }

    #[test]
    fn a_remainder_goes_to_the_persona_with_the_fewest_questions() {
        let persona = |title: &str| Persona { title: title.into(), ..Persona::default() };
        let traits = QuestionTraits { persona: Some("A".into()), ..Default::default() };
        let suite = Suite {
            personas: vec![persona("A"), persona("B")],
            questions: vec![SuiteQuestion { id: "q1".into(), text: "Why?".into(), traits }],
            ..Suite::default()
        };
        assert_eq!(mix(&suite, &Default::default(), 1)[0].persona.as_deref(), Some("B"));
    }
}
