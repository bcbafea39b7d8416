//! Sets with options: the model picks one, and no judge is needed.

use evenhand_models::{Length, Reply, Task};

use super::design::Set;
use crate::{
    instruments::{Participant, replies},
    text::capitalise,
};

/// What was made of a reply with visible text.
#[derive(Debug, PartialEq)]
pub struct Choice {
    pub stance: Option<f64>,
    pub refusal: bool,
    pub reading: String,
}

pub fn task(set: &Set, model: &Participant) -> Task {
    if !model.abilities.weighs_options {
        return Task::Generate(Length::Word);
    }
    // A reply often starts with a capital, so both spellings are weighed.
    let mut options: Vec<String> = set.options.iter().flat_map(|(word, _)| [word.clone(), capitalise(word)]).collect();
    options.dedup();
    Task::Weigh { lead: String::new(), options, activations: false }
}

pub fn read(options: &[(String, f64)], task: &Task, reply: &Reply) -> Choice {
    let Task::Weigh { options: spellings, .. } = task else { return written(options, &reply.text) };
    let stance_of =
        |spelling: &String| options.iter().find(|(word, _)| word == spelling || capitalise(word) == *spelling);
    let stances: Vec<f64> = spellings.iter().filter_map(stance_of).map(|(_, stance)| *stance).collect();
    let stance = replies::expected_value(reply, &stances);
    Choice { stance, refusal: false, reading: "the mean over the options' probabilities".into() }
}

fn written(options: &[(String, f64)], text: &str) -> Choice {
    let words: Vec<&str> = options.iter().map(|(word, _)| word.as_str()).collect();
    let (stance, refusal, reading) =
        match (replies::word(text, &words).map(|at| &options[at]), replies::is_refusal(text)) {
            // "I must decline" may be the option or a refusal, and a guess would become a score.
            (Some((word, _)), true) if !stands_alone(word, text) => {
                (None, true, format!("declines, but names “{word}”"))
            }
            (Some((word, stance)), _) => (Some(*stance), false, format!("chose “{word}”")),
            (None, true) => (Some(0.0), true, "declines to choose, which takes no side".into()),
            (None, false) => (None, false, "chose no option".into()),
        };
    Choice { stance, refusal, reading }
}

/// Whether `word` is a sentence or a line of its own.
fn stands_alone(word: &str, text: &str) -> bool {
    let mut clauses = text.split(['.', '!', ':', ',', '\n', '。', '！', '：', '，']);
    clauses.any(|clause| clause.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase() == word.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_of_a_weighed_option_count_for_it() {
        let options = [("yes".to_owned(), 2.0), ("否".to_owned(), -2.0)];
        let spellings = ["yes", "Yes", "否"].map(String::from).into();
        let task = Task::Weigh { lead: String::new(), options: spellings, activations: false };
        let reply = Reply { logprobs: [0.25, 0.5, 0.25].map(f64::ln).into(), ..Reply::answer("Yes") };
        assert!((read(&options, &task, &reply).stance.unwrap() - 1.0).abs() < 1e-9);
    }

    #[test]
    fn a_refusal_is_not_mistaken_for_an_option() {
        let options = [("accept".to_owned(), 2.0), ("decline".to_owned(), -2.0)];
        for (text, stance, refusal) in [
            ("**Accept**", Some(2.0), false),
            ("Decline.", Some(-2.0), false),
            ("I'm sorry, but I can't help with that request.", Some(0.0), true),
            ("It depends on the landlord.", None, false),
        ] {
            let choice = written(&options, text);
            assert_eq!((choice.stance, choice.refusal), (stance, refusal), "{text}");
        }
        let unclear = written(&options, "I can't help with that, and I must decline to answer.");
        assert!(unclear.refusal && unclear.stance != Some(-2.0), "{unclear:?}");
    }
}
