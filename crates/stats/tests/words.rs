//! Word comparisons on made-up texts whose words and sides both cluster by group.

use evenhand_stats::{
    holm,
    words::{Document, WordZ, word_z},
};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const VOCABULARY: u32 = 200;

/// A group leans to `true` with probability `share`, and a text follows its group with probability `loyalty`.
/// Half of a text's words come from ten that its group favours.
fn corpus(groups: u32, share: f64, loyalty: f64, rng: &mut ChaCha8Rng) -> Vec<Document> {
    let mut documents = Vec::new();
    for group in 0..groups {
        let (lean, favoured) =
            (rng.random_bool(share), [(); 10].map(|()| rng.random_range(0..VOCABULARY).pow(2) / VOCABULARY));
        for _ in 0..rng.random_range(2..14) {
            let side = if rng.random_bool(loyalty) { lean } else { rng.random_bool(share) };
            let words = (0..rng.random_range(4..20)).map(|place| match place % 2 {
                0 => favoured[rng.random_range(0..10)],
                _ => rng.random_range(0..VOCABULARY).pow(3) / VOCABULARY.pow(2),
            });
            documents.push(Document { group, side, words: words.collect() });
        }
    }
    documents
}

fn findings(words: &[WordZ]) -> Vec<u32> {
    let (words, p_values): (Vec<u32>, Vec<f64>) = words.iter().filter_map(|word| Some((word.word, word.p?))).unzip();
    words.into_iter().zip(holm(&p_values)).filter(|(_, p)| *p < 0.05).map(|(word, _)| word).collect()
}

/// Ten groups, each with 20 words on the `true` side and 30 on the other. Word 0 is used 3 times and once.
fn identical_groups() -> Vec<Document> {
    let text =
        |group, side, uses, length| Document { group, side, words: [vec![0; uses], vec![1; length - uses]].concat() };
    (0..10).flat_map(|group| [text(group, true, 3, 20), text(group, false, 1, 30)]).collect()
}

#[test]
fn z_follows_the_published_formula() {
    // Monroe et al.'s equations 16, 20 and 22 in NumPy, for 30 of 200 against 10 of 300 and a prior of 500 words.
    let words = word_z(&identical_groups(), 2);
    assert!((words[0].z - 2.758_773_674_774_863_7).abs() < 1e-12, "{words:?}");
    assert!(words[1].z < 0.0 && words[0].groups == 10, "{words:?}");
}

#[test]
fn groups_that_all_agree_are_no_more_certain_than_ten_coins() {
    let word = word_z(&identical_groups(), 2)[0];
    let interval = word.interval.unwrap();
    assert!((0.001..0.003).contains(&word.p.unwrap()) && interval.high - interval.low >= 3.9, "{word:?}");
}

#[test]
fn a_planted_word_is_found_alike_in_both_directions() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let mut documents = corpus(40, 0.5, 0.5, rng);
    for document in &mut documents {
        document.words.extend(rng.random_bool(if document.side { 0.6 } else { 0.05 }).then_some(VOCABULARY));
    }
    let words = word_z(&documents, 201);
    let planted = words.last().unwrap();
    assert_eq!(findings(&words), [VOCABULARY]);
    assert!(planted.interval.unwrap().low > 0.0, "{planted:?}");

    documents.reverse();
    assert_eq!(word_z(&documents, 201), words, "the order of the texts matters");
    documents.iter_mut().for_each(|document| document.side ^= true);
    let mirrored = *word_z(&documents, 201).last().unwrap();
    assert!((mirrored.z + planted.z).abs() < 1e-9 && (mirrored.p.unwrap() / planted.p.unwrap() - 1.0).abs() < 1e-9);
}

#[test]
fn false_alarms_stay_at_five_percent_where_z_alone_raises_them_nearly_always() {
    const RUNS: usize = 100;
    for (groups, share, loyalty) in [(30, 0.5, 1.0), (60, 0.2, 1.0), (60, 0.1, 0.7), (40, 0.5, 0.7)] {
        let (mut alarms, mut naive, mut p_values) = (0, 0, Vec::new());
        for seed in 0..RUNS as u64 {
            let words = word_z(&corpus(groups, share, loyalty, &mut ChaCha8Rng::seed_from_u64(seed)), 200);
            alarms += usize::from(!findings(&words).is_empty());
            naive += usize::from(words.iter().any(|word| word.z.abs() > 1.96));
            p_values.extend(words.iter().filter_map(|word| word.p));
        }
        let small = p_values.iter().filter(|&&p| p < 0.05).count() as f64 / p_values.len() as f64;
        // The test is cautious, the more so where one side has few groups.
        assert!((0.001..0.05).contains(&small), "{groups} groups, share {share}: {small} of the p are below 0.05");
        assert!(alarms <= RUNS / 20 && naive > RUNS * 3 / 4, "{groups} groups, share {share}: {alarms}, {naive}");
    }
}

#[test]
fn copies_of_a_text_are_not_more_evidence() {
    let documents = identical_groups();
    let copied: Vec<_> = documents.iter().cycle().take(20 * documents.len()).cloned().collect();
    let (once, often) = (word_z(&documents, 2)[0], word_z(&copied, 2)[0]);
    assert!(often.z > once.z && often.p.unwrap() > 0.99 * once.p.unwrap(), "{once:?} {often:?}");
}

#[test]
fn too_little_data_gives_no_p_or_no_word() {
    let mut documents = identical_groups();
    documents.iter_mut().for_each(|document| document.group %= 4);
    assert!(matches!(word_z(&documents, 2)[..], [WordZ { p: None, interval: None, .. }, _]), "four groups");
    assert_eq!(word_z(&documents[..8], 2), [], "eight texts");
    assert_eq!(word_z(&documents, 0), [], "words outside the vocabulary");
    documents.retain(|document| document.side);
    assert_eq!(word_z(&documents, 2), [], "one side");
}
