//! Turns a batch of requests into passes of the decoder.
//!
//! Sorting the prompts walks their prefix tree depth first, so each shares with the one before it all that it shares
//! with any. Only the rest is computed. A pass is filled from whatever is waiting: generated tokens, the rests of
//! prompts and the tails of options, with no padding. A request that finishes frees its slots for the next.

mod job;
mod slots;

use std::collections::VecDeque;

use evenhand_models::{Outcome, Reply};
pub use job::Job;
use job::shared_length;
use slots::Slots;

use crate::{
    backend::Slot,
    decoder::{Forward, Segment},
    error::Result,
    prompt::Token,
};

/// Enough rows for the products to reach their peak, and few enough for them to stay in the CPU's cache.
const TOKENS_PER_PASS: usize = 384;
/// Each position that is read holds a logit for every word of the vocabulary.
const READS_PER_PASS: usize = 96;

pub trait Recipient: Send {
    fn deliver(&mut self, index: usize, reply: Reply);
    fn has_left(&self) -> bool;
}

/// Tokens that wait to be run.
struct Strand {
    job: usize,
    kind: Kind,
    tokens: Vec<Token>,
    done: usize,
    /// The position of the first of `tokens`.
    start: usize,
    /// For the whole sequence, and for all that it may generate.
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Prompt,
    Tail,
    Generated,
}

struct Batch<'a> {
    /// In the order of their prompts. A job that has replied is gone.
    jobs: Vec<Option<Job<'a>>>,
    admitted: usize,
    /// A strand sees only slots that strands before it fill.
    strands: VecDeque<Strand>,
    /// The last prompt that was admitted, and its slots.
    previous: (Vec<Token>, Vec<Slot>),
    slots: Slots,
}

pub fn run(jobs: Vec<Job>, decoder: &mut dyn Forward, cache_tokens: usize, out: &mut dyn Recipient) -> Result<()> {
    let (mut jobs, too_long): (Vec<Job>, Vec<Job>) = jobs.into_iter().partition(Job::fits_context);
    for job in too_long {
        let finish = Some(format!("the prompt has {} tokens, too many for the model's context", job.prompt.len()));
        out.deliver(job.index, Reply { outcome: Outcome::TooLong, finish, ..Reply::default() });
    }
    jobs.sort_by(|a, b| a.prompt.cmp(&b.prompt));
    let with_activations = jobs.iter().any(Job::wants_activations);
    let slots = Slots::new(jobs.iter().map(slots_needed).fold(cache_tokens, usize::max));
    let jobs = jobs.into_iter().map(Some).collect();
    let mut batch = Batch { jobs, admitted: 0, strands: VecDeque::new(), previous: Default::default(), slots };
    loop {
        batch.admit();
        if batch.strands.is_empty() || out.has_left() {
            return Ok(());
        }
        batch.pass(decoder, with_activations, out)?;
    }
}

fn slots_needed(job: &Job) -> usize {
    job.prompt.len() + job.room_to_write() + job.tails().iter().map(|tail| tail.len()).sum::<usize>()
}

impl Batch<'_> {
    /// Takes on jobs until a pass is full. Each gets all the slots that it can ever need, so none has to give way.
    fn admit(&mut self) {
        let mut waiting: usize = self.strands.iter().map(|strand| strand.tokens.len() - strand.done).sum();
        while let Some(Some(job)) = self.jobs.get(self.admitted).filter(|_| waiting < TOKENS_PER_PASS) {
            // The last token is always run, because its prediction is not kept.
            let shared = shared_length(&self.previous.0, &job.prompt).min(job.prompt.len() - 1);
            self.previous.0.truncate(shared);
            self.slots.release(&self.previous.1.split_off(shared));
            if slots_needed(job) - shared > self.slots.free() || self.strands.len() >= READS_PER_PASS {
                break;
            }
            let strand = |kind, start, tokens: &[Token], slots| Strand {
                job: self.admitted,
                kind,
                tokens: tokens.into(),
                done: 0,
                start,
                slots,
            };
            let prompt = self.slots.extend(&self.previous.1, job.prompt.len() - shared);
            let own = self.slots.extend(&prompt, job.room_to_write());
            self.strands.push_back(strand(Kind::Prompt, shared, &job.prompt[shared..], own));
            waiting += job.prompt.len() - shared;
            for tail in job.tails() {
                self.strands.push_back(strand(Kind::Tail, prompt.len(), tail, self.slots.extend(&prompt, tail.len())));
                waiting += tail.len();
            }
            self.slots.release(&std::mem::replace(&mut self.previous, (job.prompt.clone(), prompt)).1);
            self.admitted += 1;
        }
    }

    fn pass(&mut self, decoder: &mut dyn Forward, with_activations: bool, out: &mut dyn Recipient) -> Result<()> {
        let (mut segments, mut tokens_left, mut reads_left) = (Vec::new(), TOKENS_PER_PASS, READS_PER_PASS);
        for strand in &self.strands {
            if tokens_left == 0 || reads_left == 0 {
                break;
            }
            let room = if strand.kind == Kind::Tail { tokens_left.min(reads_left) } else { tokens_left };
            let segment = strand.next(room);
            (tokens_left, reads_left) = (tokens_left - segment.tokens.len(), reads_left - segment.reads);
            segments.push(segment);
        }
        let mut readings = decoder.forward(&segments, with_activations)?.into_iter();
        let sizes: Vec<_> = segments.iter().map(|segment| (segment.tokens.len(), segment.reads)).collect();

        let ran: Vec<Strand> = self.strands.drain(..sizes.len()).collect();
        let (mut going_on, mut ended) = (Vec::new(), Vec::new());
        for (mut strand, (tokens, reads)) in ran.into_iter().zip(sizes) {
            let job = self.jobs[strand.job].as_mut().expect("a job replies after its last strand");
            strand.done += tokens;
            for (done, reading) in (strand.done + 1 - reads..).zip(readings.by_ref().take(reads)) {
                let done = if strand.kind == Kind::Tail { done } else { 0 };
                if let Some(token) = job.read(&strand.tokens, done, &reading)? {
                    strand.tokens.push(token);
                    strand.kind = Kind::Generated;
                }
            }
            if strand.done < strand.tokens.len() {
                going_on.push(strand);
            } else {
                self.slots.release(&strand.slots);
                ended.push(strand.job);
            }
        }
        going_on.into_iter().rev().for_each(|strand| self.strands.push_front(strand));
        for index in ended {
            if let Some(job) = self.jobs[index].take_if(|_| self.strands.iter().all(|strand| strand.job != index)) {
                out.deliver(job.index, job.reply()?);
            }
        }
        Ok(())
    }
}

impl Strand {
    /// As many of the waiting tokens as there is room for.
    fn next(&self, room: usize) -> Segment<'_> {
        let end = self.tokens.len().min(self.done + room);
        Segment {
            tokens: &self.tokens[self.done..end],
            slots: &self.slots[..self.start + end],
            reads: if self.kind == Kind::Tail { end - self.done } else { usize::from(end == self.tokens.len()) },
            is_generated: self.kind == Kind::Generated,
        }
    }
}
