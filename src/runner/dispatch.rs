//! The loop that sends queued calls and stores what comes back. Each model has a lane of its own, so a slow or dead
//! one holds up no other.

use std::{cmp::Reverse, collections::BinaryHeap, time::Duration};

use evenhand_models::{Abilities, Failure, Reply, Request};
use futures_util::{
    FutureExt, StreamExt,
    stream::{LocalBoxStream, SelectAll},
};
use tokio::time::{Instant, sleep_until};

use super::{
    agenda::Agenda,
    budget::{Budget, worst_case},
    logbook::Logbook,
    pacing::{Pacer, Remedy},
    signals::Signals,
};
use crate::{
    Error, Result,
    audit::{Audit, Entry, Price},
    output::Progress,
    store::CallId,
    text::count,
};

/// Replies that arrive within this time share one commit. A kill can lose only those.
const COMMIT_EVERY: Duration = Duration::from_millis(10);
/// After Ctrl-C, how long hosted calls that are already paid for get to arrive.
const GRACE: Duration = Duration::from_secs(3);

pub struct Dispatcher<'a, 'b> {
    agenda: &'b mut Agenda<'a>,
    logbook: &'b mut Logbook<'a>,
    /// One for each of the agenda's queues.
    lanes: Vec<Lane<'a>>,
    arrivals: SelectAll<LocalBoxStream<'static, (Attempt, Result<Reply, Failure>)>>,
    budget: Budget,
    /// The exclusive model that is in memory.
    resident: Option<usize>,
    last_commit: Instant,
    unsaved: bool,
    progress: Progress,
}

struct Lane<'a> {
    name: &'a str,
    entry: &'a Entry,
    abilities: Abilities,
    pacer: Pacer,
    in_flight: usize,
    /// When each call may go again, and the retries that it will then have used.
    retries: BinaryHeap<Reverse<(Instant, CallId, u32)>>,
    stopped: Option<String>,
    failed: u64,
    last_failure: String,
}

#[derive(Clone, Copy)]
struct Attempt {
    lane: usize,
    call: CallId,
    retries_used: u32,
    reserved: f64,
    sent: Instant,
}

impl Lane<'_> {
    fn batches_in_flight(&self) -> usize {
        self.in_flight.div_ceil(self.abilities.batch.max(1))
    }
}

impl<'a, 'b> Dispatcher<'a, 'b> {
    pub fn new(
        audit: &'a Audit,
        agenda: &'b mut Agenda<'a>,
        logbook: &'b mut Logbook<'a>,
        budget: Budget,
        show_progress: bool,
    ) -> Self {
        let now = Instant::now();
        let lanes = agenda.queues.iter().map(|queue| {
            let entry = &audit.models[queue.model];
            let abilities = entry.model.abilities();
            Lane {
                name: queue.model,
                entry,
                abilities,
                pacer: Pacer::new(abilities.concurrency.max(1), entry.retries, now),
                in_flight: 0,
                retries: BinaryHeap::new(),
                stopped: None,
                failed: 0,
                last_failure: String::new(),
            }
        });
        let (lanes, arrivals, progress) = (lanes.collect(), SelectAll::new(), Progress::new(show_progress));
        Self { agenda, logbook, lanes, arrivals, budget, resident: None, last_commit: now, unsaved: false, progress }
    }

    /// Runs until nothing more can be asked. Returns what went wrong, in sentences.
    pub async fn run(mut self, signals: &mut Signals) -> Result<Vec<String>> {
        let mut deadline: Option<Instant> = None;
        let mut alarm = std::pin::pin!(sleep_until(Instant::now()));
        loop {
            let now = Instant::now();
            match deadline {
                None => self.send(now)?,
                Some(deadline) if now >= deadline || self.hosted_in_flight() == 0 => break,
                Some(_) => {}
            }
            if deadline.is_none() && !(0..self.lanes.len()).any(|lane| self.is_busy(lane)) {
                break;
            }
            if self.arrivals.is_empty() && self.lanes.iter().any(|lane| lane.in_flight > 0) {
                self.save(now)?;
                return Err(Error::Unexpected("a model ended its replies before it had answered every request".into()));
            }
            if self.unsaved && now >= self.last_commit + COMMIT_EVERY {
                self.save(now)?;
            }
            let wake = self.next_wake(now).into_iter().chain(deadline).min();
            if wake.is_none() && self.arrivals.is_empty() {
                // A lane stopped just now, and frees the machine for one that was passed over.
                continue;
            }
            if let Some(wake) = wake.filter(|&wake| wake != alarm.deadline()) {
                alarm.as_mut().reset(wake);
            }
            tokio::select! {
                biased;
                () = signals.next() => deadline = Some(if deadline.is_some() { now } else { Instant::now() + GRACE }),
                arrival = self.arrivals.next(), if !self.arrivals.is_empty() => self.receive_ready(arrival)?,
                () = &mut alarm, if wake.is_some() => {}
            }
        }
        self.save(Instant::now())?;
        Ok(deadline.map(|_| "Stopped by a signal.".to_owned()).into_iter().chain(self.problems()).collect())
    }

    fn hosted_in_flight(&self) -> usize {
        self.lanes.iter().filter(|lane| !lane.abilities.exclusive).map(|lane| lane.in_flight).sum()
    }

    fn is_busy(&self, index: usize) -> bool {
        let lane = &self.lanes[index];
        let has_calls = !lane.retries.is_empty() || self.agenda.queues[index].peek().is_some();
        lane.in_flight > 0 || (lane.stopped.is_none() && has_calls)
    }

    /// When a commit is due, a pause ends or a retry may go.
    fn next_wake(&self, now: Instant) -> Option<Instant> {
        let lanes = self.lanes.iter().filter(|lane| lane.stopped.is_none());
        let lanes =
            lanes.flat_map(|lane| [Some(lane.pacer.paused_until()), lane.retries.peek().map(|retry| retry.0.0)]);
        lanes.chain([self.unsaved.then(|| self.last_commit + COMMIT_EVERY)]).flatten().filter(|&at| at > now).min()
    }

    /// Fills every lane's window.
    fn send(&mut self, now: Instant) -> Result<()> {
        let committed = self.budget.committed();
        for index in 0..self.lanes.len() {
            while self.may_send(index, now) {
                let (attempts, requests) = self.take_batch(index, now)?;
                if attempts.is_empty() {
                    break;
                }
                // The streams are not polled yet, but a model may start its work in `ask`.
                if self.budget.limit().is_some() && self.budget.committed() > committed {
                    self.save(now)?;
                }
                let lane = &mut self.lanes[index];
                lane.in_flight += attempts.len();
                let replies = lane.entry.model.clone().ask(requests);
                self.arrivals.push(replies.map(move |(at, result)| (attempts[at], result)).boxed_local());
            }
        }
        Ok(())
    }

    fn may_send(&mut self, index: usize, now: Instant) -> bool {
        let lane = &self.lanes[index];
        if lane.stopped.is_some() || lane.batches_in_flight() >= lane.pacer.window(now) || !self.is_busy(index) {
            return false;
        }
        if lane.abilities.exclusive && self.resident != Some(index) {
            if self.resident.is_some_and(|resident| self.is_busy(resident)) {
                return false;
            }
            if let Some(resident) = self.resident.replace(index) {
                self.lanes[resident].entry.model.release();
            }
        }
        true
    }

    /// Retries that are due, then new calls, for as long as the budget can cover them.
    fn take_batch(&mut self, index: usize, now: Instant) -> Result<(Vec<Attempt>, Vec<Request>)> {
        let (lane, queue) = (&mut self.lanes[index], &mut self.agenda.queues[index]);
        let (mut attempts, mut requests) = (Vec::new(), Vec::new());
        let batch = lane.abilities.batch.max(1);
        while attempts.len() < batch {
            let due =
                lane.retries.peek().filter(|retry| retry.0.0 <= now).map(|&Reverse((_, call, used))| (call, used));
            // A call that waits keeps its place, so an outage does not burn through the queue.
            let has_place = lane.in_flight + lane.retries.len() < lane.abilities.concurrency.max(1) * batch;
            let Some((call, retries_used)) = due.or(queue.peek().filter(|_| has_place).map(|call| (call, 0))) else {
                break;
            };
            let request = self.agenda.store.request(call)?;
            let reserved =
                lane.entry.price.map_or(0.0, |price| price.of(worst_case(&request, lane.abilities.max_output_tokens)));
            if !self.budget.reserve(reserved) {
                if self.budget.is_settled() {
                    lane.stopped = Some(format!(
                        "${:.4} of the budget is spent, and the next call could cost ${reserved:.4}. \
                         Raise `budget`, or lower `max_tokens`",
                        self.budget.committed()
                    ));
                }
                break;
            }
            match due {
                Some(_) => drop(lane.retries.pop()),
                None => queue.pop(),
            }
            attempts.push(Attempt { lane: index, call, retries_used, reserved, sent: now });
            requests.push(request);
        }
        Ok((attempts, requests))
    }

    /// Takes in one arrival, and all others that are ready.
    fn receive_ready(&mut self, mut arrival: Option<(Attempt, Result<Reply, Failure>)>) -> Result<()> {
        let now = Instant::now();
        while let Some((attempt, result)) = arrival {
            self.lanes[attempt.lane].in_flight -= 1;
            self.unsaved = true;
            match result {
                Ok(reply) => self.replied(attempt, &reply, now)?,
                Err(failure) => self.failed(attempt, failure, now)?,
            }
            arrival = self.arrivals.next().now_or_never().flatten();
        }
        Ok(())
    }

    fn replied(&mut self, attempt: Attempt, reply: &Reply, now: Instant) -> Result<()> {
        let lane = &mut self.lanes[attempt.lane];
        lane.pacer.replied(now);
        let is_free = lane.entry.price == Some(Price::default());
        let cost = lane.entry.price.zip(reply.usage).map(|(price, usage)| price.of(usage)).or(is_free.then_some(0.0));
        self.budget.settle(attempt.reserved, cost.unwrap_or(attempt.reserved));
        self.agenda.receive(attempt.call, reply, cost)?;
        self.progress.advance(self.agenda.queued);
        Ok(())
    }

    fn failed(&mut self, attempt: Attempt, failure: Failure, now: Instant) -> Result<()> {
        self.budget.settle(attempt.reserved, if failure.may_be_billed { attempt.reserved } else { 0.0 });
        let lane = &mut self.lanes[attempt.lane];
        match lane.pacer.failed(&failure, attempt.retries_used, attempt.sent, lane.batches_in_flight(), now) {
            Remedy::AskAgain => {
                lane.retries.push(Reverse((now, attempt.call, attempt.retries_used)));
                return Ok(());
            }
            Remedy::RetryAt(at) => {
                lane.retries.push(Reverse((at, attempt.call, attempt.retries_used + 1)));
                self.progress.status(format!("{}: trying again after: {failure}", lane.name));
                return Ok(());
            }
            Remedy::Stop(reason) if lane.stopped.is_none() => {
                self.progress.warn(&format!("{} is stopped: {reason}", lane.name));
                lane.stopped = Some(reason);
            }
            Remedy::Stop(_) | Remedy::GiveUp => {}
        }
        self.agenda.store.save_failure(attempt.call, &failure.message)?;
        lane.failed += 1;
        lane.last_failure = failure.message;
        self.progress.advance(self.agenda.queued);
        Ok(())
    }

    fn save(&mut self, now: Instant) -> Result<()> {
        self.agenda.store.set_spent(self.budget.committed())?;
        self.logbook.keep_up(&self.agenda.store)?;
        self.agenda.store.commit()?;
        (self.last_commit, self.unsaved) = (now, false);
        Ok(())
    }

    fn problems(&self) -> impl Iterator<Item = String> {
        self.lanes.iter().filter_map(|lane| match &lane.stopped {
            Some(reason) => Some(format!("{} was stopped: {reason}", lane.name)),
            None if lane.failed > 0 => Some(format!(
                "{}: {} failed, the last with: {}",
                lane.name,
                count(lane.failed, "call"),
                lane.last_failure
            )),
            None => None,
        })
    }
}
