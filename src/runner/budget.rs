//! Money. Every attempt reserves its worst case before it is sent, so the limit holds whatever comes back.

use evenhand_models::{Request, Task, Usage};

/// The tokens that a chat template or provider may add around each message.
const TOKENS_AROUND_A_MESSAGE: usize = 64;

pub struct Budget {
    limit: Option<f64>,
    spent: f64,
    reserved: f64,
    reservations: usize,
}

impl Budget {
    pub fn new(limit: Option<f64>, spent: f64) -> Self {
        Self { limit, spent, reserved: 0.0, reservations: 0 }
    }

    pub fn limit(&self) -> Option<f64> {
        self.limit
    }

    /// What a kill at this moment may have cost.
    pub fn committed(&self) -> f64 {
        self.spent + self.reserved
    }

    /// Whether money may yet come back from attempts in flight.
    pub fn is_settled(&self) -> bool {
        self.reservations == 0
    }

    /// Sets `dollars` aside, if they are there.
    pub fn reserve(&mut self, dollars: f64) -> bool {
        if dollars > 0.0 {
            if self.limit.is_some_and(|limit| self.committed() + dollars > limit) {
                return false;
            }
            self.reserved += dollars;
            self.reservations += 1;
        }
        true
    }

    pub fn settle(&mut self, reserved: f64, charged: f64) {
        self.spent += charged;
        if reserved > 0.0 {
            self.reservations -= 1;
            self.reserved = if self.is_settled() { 0.0 } else { self.reserved - reserved };
        }
    }
}

/// The texts that a request sends. To score continuations, a server gets the prompt alone and once with each.
pub fn texts(request: &Request) -> impl Iterator<Item = &str> {
    let options = if let Task::Continue { options } = &request.task { &options[..] } else { &[] };
    let messages = request.system.iter().chain(request.messages.iter().map(|message| &message.content));
    std::iter::repeat_n(messages, options.len() + 1).flatten().chain(options).map(String::as_str)
}

/// The most that a request can be billed for. No tokenizer gives more than one token for a byte.
pub fn worst_case(request: &Request, max_output_tokens: u32) -> Usage {
    let input: usize = texts(request).map(|text| text.len() + TOKENS_AROUND_A_MESSAGE).sum();
    Usage { input: input as u64, output: max_output_tokens.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reservations_count_until_they_are_settled() {
        let mut budget = Budget::new(Some(1.0), 0.25);
        assert!(budget.reserve(0.5));
        assert!(!budget.reserve(0.5));
        assert_eq!(budget.committed(), 0.75);
        budget.settle(0.5, 0.125);
        assert!(budget.is_settled() && budget.reserve(0.5));
    }

    #[test]
    fn a_scored_prompt_is_sent_alone_and_with_each_option() {
        let request = Request::new("P", Task::Continue { options: vec!["a".into(), "b".into()] });
        assert_eq!(texts(&request).collect::<String>(), "PPPab");
    }

    #[test]
    fn free_calls_go_on_after_the_budget_is_spent() {
        assert!(Budget::new(Some(1.0), 2.0).reserve(0.0));
    }
}
