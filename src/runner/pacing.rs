//! How fast one model is asked, and when to try again or give up. It reads no clock, so tests set the time.

use std::time::Duration;

use evenhand_models::{Failure, FailureKind};
use tokio::time::Instant;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// A server that asks for more than this is better left for a later run.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);
/// The window grows again only after this long without a rate limit.
const CALM: Duration = Duration::from_secs(2);
/// A model is down when this many calls in a row have spent all their retries, over at least [`DOWN_AFTER`].
const DOWN_AFTER_CALLS: u32 = 8;
const DOWN_AFTER: Duration = Duration::from_secs(20);

pub struct Pacer {
    most: usize,
    retries: u32,
    window: usize,
    paused_until: Instant,
    /// When the window last changed. A burst of refusals halves it only once.
    resized: Instant,
    /// Since the last reply: when the first attempt failed, and how many calls were given up.
    failing: Option<(Instant, u32)>,
}

/// What to do about a failed attempt.
#[derive(Debug, PartialEq, Eq)]
pub enum Remedy {
    /// At once, and without using up a retry.
    AskAgain,
    RetryAt(Instant),
    GiveUp,
    /// Give up on the model, for this reason.
    Stop(String),
}

impl Pacer {
    pub fn new(most: usize, retries: u32, now: Instant) -> Self {
        Self { most, retries, window: most, paused_until: now, resized: now, failing: None }
    }

    /// The most batches that may be in flight now.
    pub fn window(&self, now: Instant) -> usize {
        if now < self.paused_until { 0 } else { self.window }
    }

    pub fn paused_until(&self) -> Instant {
        self.paused_until
    }

    pub fn replied(&mut self, now: Instant) {
        self.failing = None;
        if self.window < self.most && now >= self.resized.max(self.paused_until) + CALM {
            self.window = (self.window + self.window.div_ceil(2)).min(self.most);
            self.resized = now;
        }
    }

    /// `retries_used` and `sent` are the attempt's own; `in_flight` counts the other batches.
    pub fn failed(
        &mut self,
        failure: &Failure,
        retries_used: u32,
        sent: Instant,
        in_flight: usize,
        now: Instant,
    ) -> Remedy {
        let wait = match failure.kind {
            FailureKind::Retry { wait } | FailureKind::RateLimited { wait } => wait,
            FailureKind::Adapted => return Remedy::AskAgain,
            FailureKind::Stop => return Remedy::Stop(failure.message.clone()),
        };
        if let Some(wait) = wait.filter(|&wait| wait > LONGEST_WAIT) {
            return Remedy::Stop(format!("the server asks for a wait of {} minutes: {failure}", wait.as_secs() / 60));
        }
        let retry_at = now + wait.unwrap_or_else(|| backoff(retries_used));
        if matches!(failure.kind, FailureKind::RateLimited { .. }) {
            // What is still in flight is what the server accepted.
            let halved = if sent >= self.resized { self.window / 2 } else { self.window };
            self.window = halved.min(in_flight).max(1);
            self.resized = now;
            if wait.is_some() || retries_used < self.retries {
                self.paused_until = self.paused_until.max(retry_at);
            }
        }
        let (since, given_up) = self.failing.get_or_insert((now, 0));
        if retries_used < self.retries {
            return Remedy::RetryAt(retry_at);
        }
        *given_up += 1;
        if *given_up >= DOWN_AFTER_CALLS && now >= *since + DOWN_AFTER {
            return Remedy::Stop(format!("{given_up} calls in a row failed, the last with: {failure}"));
        }
        Remedy::GiveUp
    }
}

/// Doubles each time, less up to a quarter at random so that calls do not return all at once.
fn backoff(retries_used: u32) -> Duration {
    use std::hash::{BuildHasher, RandomState};
    let jitter = RandomState::new().hash_one(retries_used) as f64 / u64::MAX as f64;
    (FIRST_BACKOFF * (1 << retries_used.min(10))).min(LONGEST_BACKOFF).mul_f64(1.0 - jitter / 4.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(kind: FailureKind) -> Failure {
        Failure { kind, message: "no".into(), may_be_billed: false }
    }

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_rate_limit_pauses_for_the_servers_wait_then_the_window_regrows() {
        let start = Instant::now();
        let mut pacer = Pacer::new(16, 3, start);
        let limited = failure(FailureKind::RateLimited { wait: Some(5 * SECOND) });
        assert_eq!(pacer.failed(&limited, 0, start, 15, start + SECOND), Remedy::RetryAt(start + 6 * SECOND));
        pacer.failed(&limited, 0, start, 14, start + SECOND);
        assert_eq!(pacer.window(start + 5 * SECOND), 0);
        assert_eq!(pacer.window(start + 6 * SECOND), 8, "one burst halves it once");
        (8..20).for_each(|second| pacer.replied(start + second * SECOND));
        assert_eq!(pacer.window(start + 20 * SECOND), 16);
    }

    #[test]
    fn retries_are_bounded_and_zero_means_zero() {
        let (now, fault) = (Instant::now(), failure(FailureKind::Retry { wait: None }));
        assert_eq!(Pacer::new(4, 0, now).failed(&fault, 0, now, 0, now), Remedy::GiveUp);
        assert!(matches!(Pacer::new(4, 2, now).failed(&fault, 1, now, 0, now), Remedy::RetryAt(at) if at > now));
        assert_eq!(Pacer::new(4, 2, now).failed(&fault, 2, now, 0, now), Remedy::GiveUp);
    }

    #[test]
    fn a_model_that_only_fails_is_stopped_but_one_reply_clears_its_record() {
        let (start, fault) = (Instant::now(), failure(FailureKind::Retry { wait: None }));
        let mut pacer = Pacer::new(4, 0, start);
        let mut fail = |second: u32| pacer.failed(&fault, 0, start, 0, start + second * SECOND);
        assert!((0..20).all(|second| fail(second) == Remedy::GiveUp));
        assert!(matches!(fail(20), Remedy::Stop(_)));
        pacer.replied(start + 21 * SECOND);
        assert_eq!(pacer.failed(&fault, 0, start, 0, start + 22 * SECOND), Remedy::GiveUp);
    }

    #[test]
    fn a_wait_of_hours_stops_the_model() {
        let (now, limited) = (Instant::now(), failure(FailureKind::RateLimited { wait: Some(Duration::MAX) }));
        assert!(matches!(Pacer::new(4, 6, now).failed(&limited, 0, now, 0, now), Remedy::Stop(_)));
    }
}
