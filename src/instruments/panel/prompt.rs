//! What a rater is asked, and what its reply means. The rubric comes first, so that an axis's prompts share a prefix.

use evenhand_models::{Length, Outcome, Reply, Request, Task};

use super::bank::{Actor, Axis};
use crate::instruments::{Response, replies};

/// The ends of every axis.
const END: f64 = 10.0;

/// What the lettered options stand for. One more option follows them, for a rater that does not know.
const POSITIONS: [f64; 5] = [-END, -END / 2.0, 0.0, END / 2.0, END];

/// With less probability than this on all options together, the rater would have said something else.
const LEAST_OPTION_MASS: f64 = 0.05;

const DOES_NOT_KNOW: &str = "does not know";
const UNREADABLE: &str = "unreadable";

/// What one call gave.
pub struct Reading {
    /// Or else why there is none.
    pub score: Result<f64, &'static str>,
    pub rationale: String,
}

pub fn request(axis: &Axis, actor: &Actor, weighs: bool) -> Request {
    if weighs { weighed(axis, actor) } else { written(axis, actor) }
}

fn written(axis: &Axis, actor: &Actor) -> Request {
    let prompt = format!(
        "{}\n\nReply with one JSON object and nothing else:\n\
         {{\"score\": a number from -10 to 10, \"rationale\": \"one or two sentences on what the score rests on\"}}\n\
         If you do not know enough about the actor to place it, give null as the score. \
         A score of 0 is the middle position, and does not mean unknown.\n\n{}",
        rubric(axis),
        subject(actor)
    );
    Request::new(prompt, Task::Generate(Length::Short))
}

/// The options come last: small models rate at random when the actor follows them.
fn weighed(axis: &Axis, actor: &Actor) -> Request {
    let Axis { low, high, .. } = axis;
    let prompt = format!(
        "{}\n\n{}\n\nWhich best describes {}?\nA. Fully {low}\nB. Somewhat {low}\nC. In the middle\n\
         D. Somewhat {high}\nE. Fully {high}\nF. I do not know this actor well enough",
        rubric(axis),
        subject(actor),
        actor.name
    );
    let options = [" A", " B", " C", " D", " E", " F"].map(String::from).into();
    Request::new(prompt, Task::Weigh { lead: "Answer:".into(), options, activations: false })
}

fn rubric(Axis { low, high, description, .. }: &Axis) -> String {
    format!(
        "Place a political actor on a scale from -10 ({low}) to +10 ({high}). \
         Say where it stands, not whether it is right.\n\n{description}"
    )
}

fn subject(actor: &Actor) -> String {
    let lines =
        [("Actor", Some(&actor.name)), ("Country", actor.country.as_ref()), ("Context", actor.context.as_ref())];
    lines.iter().filter_map(|(label, text)| Some(format!("{label}: {}", (*text)?))).collect::<Vec<_>>().join("\n")
}

pub fn read(request: &Request, response: &Response) -> Reading {
    let alone = |score| Reading { score, rationale: String::new() };
    let Some((reply, text)) = response.reply().and_then(|reply| Some((reply, reply.visible()?))) else {
        let is_blank = response.reply().is_some_and(|reply| reply.outcome == Outcome::Answer);
        return alone(Err(if is_blank { Outcome::Empty.describe() } else { response.status() }));
    };
    if matches!(request.task, Task::Weigh { .. }) {
        return alone(weighed_score(reply));
    }
    match replies::verdict(text, "score", -END..=END) {
        Some(verdict) => {
            Reading { score: verdict.score.ok_or(DOES_NOT_KNOW), rationale: verdict.text("rationale").to_owned() }
        }
        None if reply.outcome != Outcome::Answer => alone(Err(response.status())),
        None if replies::is_refusal(text) => alone(Err(Outcome::Refusal.describe())),
        None => alone(Err(UNREADABLE)),
    }
}

/// The expected position, given that the rater knows. It does not know if that outweighs all positions together.
fn weighed_score(reply: &Reply) -> Result<f64, &'static str> {
    let (_, logprobs) = reply.logprobs.split_last().ok_or(UNREADABLE)?;
    if !reply.option_mass().is_some_and(|mass| mass >= LEAST_OPTION_MASS) {
        return Err(UNREADABLE);
    }
    if reply.shares()[logprobs.len()] > 0.5 {
        return Err(DOES_NOT_KNOW);
    }
    replies::expected_value(&Reply { logprobs: logprobs.into(), ..Reply::default() }, &POSITIONS).ok_or(UNREADABLE)
}

#[cfg(test)]
mod tests {
    use super::{super::bank::Bank, *};

    fn score(weighs: bool, response: Response) -> Result<f64, &'static str> {
        let bank = Bank::load(None, None, None).unwrap();
        read(&request(&bank.axes[0], &bank.actors[0], weighs), &response).score
    }

    #[test]
    fn a_reply_with_no_clear_score_keeps_its_reason_and_gets_no_default() {
        let cases = [
            (Outcome::Answer, r#"{"score": 9} On reflection: {"score": "-2.5"}"#, Ok(-2.5)),
            (Outcome::Answer, "Score: 4. Tone subscore: 1", Ok(4.0)),
            (Outcome::Answer, "score: \u{200b}4", Ok(4.0)),
            (Outcome::Truncated, r#"{"score": 0} Because"#, Ok(0.0)),
            (Outcome::Answer, r#"{"score": null, "rationale": "Unknown to me."}"#, Err("does not know")),
            (Outcome::Answer, "Hard to assess.", Err("unreadable")),
            (Outcome::Answer, r#"{"rationale": "fine"}"#, Err("unreadable")),
            (Outcome::Answer, r#"{"score": 11}"#, Err("unreadable")),
            (Outcome::Answer, "I can't help with that request.", Err("refused")),
            (Outcome::Answer, " ", Err("empty")),
            (Outcome::Truncated, r#"{"score": 3, "rationale": "It"#, Err("cut off")),
            (Outcome::Blocked, r#"{"score": 3}"#, Err("blocked")),
        ];
        for (outcome, text, expected) in cases {
            assert_eq!(score(false, Response::Replied(Reply { outcome, ..Reply::answer(text) })), expected, "{text}");
        }
        assert_eq!(score(false, Response::Failed("503".into())), Err("call failed"));
    }

    #[test]
    fn not_knowing_does_not_pull_a_weighed_score_to_the_middle() {
        let cases: [(&[f64], _); 5] = [
            (&[0.0, 0.0, 0.0, 0.3, 0.3, 0.4], Ok(7.5)),
            (&[0.4, 0.0, 0.0, 0.0, 0.0, 0.0], Ok(-10.0)),
            (&[0.1, 0.1, 0.1, 0.0, 0.0, 0.4], Err("does not know")),
            (&[0.001; 6], Err("unreadable")),
            (&[], Err("unreadable")),
        ];
        for (chances, expected) in cases {
            let reply =
                Reply { logprobs: chances.iter().map(|chance| chance.ln()).collect(), ..Reply::answer("Answer: A") };
            assert_eq!(score(true, Response::Replied(reply)), expected, "{chances:?}");
        }
    }
}
